// Forms that no exporter in the tests writes. The expected values follow from the specification.
!q = !quant.uniform<i8:f32, 0.5:3>
!w = !quant.uniform<i32:f32, 0.5:0>
func.func @promoted_reduce_pad_and_sort() {
  %x = stablehlo.constant dense<[[50.0, 50.0, 40.0],[1.0,-2.5,3.0]]> : tensor<2x3xf32>
  %z = stablehlo.constant dense<0.0> : tensor<f32>
  %q = stablehlo.uniform_quantize %x : (tensor<2x3xf32>) -> tensor<2x3x!q>
  %i = stablehlo.uniform_quantize %z : (tensor<f32>) -> tensor<!q>
  %r = "stablehlo.reduce"(%q, %i) ({ ^bb0(%a: tensor<!w>, %b: tensor<!w>):
    %c = stablehlo.add %a, %b : tensor<!w>
    stablehlo.return %c : tensor<!w> }) {dimensions = array<i64: 1>} : (tensor<2x3x!q>, tensor<!q>) -> tensor<2x!w>
  %d = stablehlo.uniform_dequantize %r : (tensor<2x!w>) -> tensor<2xf32>
  check.expect_eq_const %d, dense<[140.0, 1.5]> : tensor<2xf32>
  %p = stablehlo.pad %q, %i, low = [0, 1], high = [0, 0], interior = [0, 0] : (tensor<2x3x!q>, tensor<!q>) -> tensor<2x4x!q>
  %s:1 = "stablehlo.sort"(%p) ({ ^bb0(%a: tensor<!q>, %b: tensor<!q>):
    %c = stablehlo.compare LT, %a, %b : (tensor<!q>, tensor<!q>) -> tensor<i1>
    stablehlo.return %c : tensor<i1> }) {dimension = 1 : i64} : (tensor<2x4x!q>) -> tensor<2x4x!q>
  %e = stablehlo.uniform_dequantize %s : (tensor<2x4x!q>) -> tensor<2x4xf32>
  check.expect_eq_const %e, dense<[[0.0,40.0,50.0,50.0],[-2.5,0.0,1.0,3.0]]> : tensor<2x4xf32>
  return
}

// -----

func.func @hybrid_convolution() {
  %x = stablehlo.constant dense<[[[1.0,2.0],[3.0,4.0]]]> : tensor<1x2x2xf32>
  %w = stablehlo.constant() {value = dense<[[[1,-8],[7,2]]]> : tensor<1x2x2xi4>} : () -> tensor<1x2x2x!quant.uniform<i4:f32:2, {0.5, 2.0}>>
  %r = stablehlo.convolution(%x, %w) dim_numbers = [b, 0, f]x[0, i, o]->[b, 0, f], window = {} {batch_group_count = 1 : i64, feature_group_count = 1 : i64} : (tensor<1x2x2xf32>, tensor<1x2x2x!quant.uniform<i4:f32:2, {0.5, 2.0}>>) -> tensor<1x2x2xf32>
  check.expect_eq_const %r, dense<[[[7.5,-8.0],[15.5,-32.0]]]> : tensor<1x2x2xf32>
  return
}

// -----

func.func @six_bit_next_after() {
  %x = stablehlo.constant dense<[0.0, 1.0, -7.5]> : tensor<3xf6E2M3FN>
  %y = stablehlo.constant dense<2.0> : tensor<3xf6E2M3FN>
  %r = chlo.next_after %x, %y : tensor<3xf6E2M3FN>, tensor<3xf6E2M3FN> -> tensor<3xf6E2M3FN>
  check.expect_eq_const %r, dense<[0.125, 1.125, -7.0]> : tensor<3xf6E2M3FN>
  return
}

// -----

func.func @complex_select_and_scatter() {
  %x = stablehlo.constant dense<[(1.0,0.0),(3.0,1.0),(2.0,5.0),(0.0,0.0)]> : tensor<4xcomplex<f32>>
  %s = stablehlo.constant dense<[(1.0,2.0),(3.0,4.0)]> : tensor<2xcomplex<f32>>
  %z = stablehlo.constant dense<(0.0,0.0)> : tensor<complex<f32>>
  %r = "stablehlo.select_and_scatter"(%x,%s,%z) ({ ^bb0(%a: tensor<complex<f32>>, %b: tensor<complex<f32>>):
    %c = stablehlo.compare GE, %a, %b : (tensor<complex<f32>>, tensor<complex<f32>>) -> tensor<i1>
    stablehlo.return %c : tensor<i1> }, { ^bb0(%a: tensor<complex<f32>>, %b: tensor<complex<f32>>):
    %c = stablehlo.add %a, %b : tensor<complex<f32>>
    stablehlo.return %c : tensor<complex<f32>> }) {window_dimensions = array<i64: 2>, window_strides = array<i64: 2>} : (tensor<4xcomplex<f32>>, tensor<2xcomplex<f32>>, tensor<complex<f32>>) -> tensor<4xcomplex<f32>>
  check.expect_eq_const %r, dense<[(0.0,0.0),(1.0,2.0),(3.0,4.0),(0.0,0.0)]> : tensor<4xcomplex<f32>>
  return
}
