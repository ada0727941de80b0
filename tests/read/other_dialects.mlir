// CHLO, old MHLO, and the arithmetic on shapes that importers leave.
!m = tensor<2x2xf32>
!d = tensor<?x?xf32>
func.func @f(%m: !m, %d: !d, %u: tensor<*xf32>, %i: tensor<3xi32>, %p: tensor<i1>) {
  %0 = chlo.broadcast_add %m, %d : (!m, !d) -> !m
  %1 = chlo.broadcast_compare %u, %m {comparison_direction = #chlo<comparison_direction LT>} : (tensor<*xf32>, !m) -> tensor<*xi1>
  %2 = "chlo.constant_like"(%d) {value = #complex.number<:f32 1.0, 2.0> : complex<f32>} : (!d) -> tensor<?x?xcomplex<f32>>
  %3:2 = chlo.scan(%d) inits(%m) dimension = 0 {
  ^bb0(%x: tensor<?xf32>, %c: !m):
    stablehlo.return %x, %c : tensor<?xf32>, !m
  } : (!d, !m) -> (!d, !m)
  %4 = "mhlo.dot"(%m, %m) {precision_config = ["HIGH", "HIGH"]} : (!m, !m) -> !m
  %5 = "mhlo.torch_index_select"(%d, %i) {dim = 1, batch_dims = 0} : (!d, tensor<3xi32>) -> tensor<?x3xf32>
  %6 = "mhlo.if"(%p, %m, %m) ({ ^bb0(%x: !m): mhlo.return %x : !m }, { ^bb0(%x: !m): mhlo.return %x : !m }) : (tensor<i1>, !m, !m) -> !m
  %7 = "mhlo.bitcast"(%m) {result_layout = dense<0> : tensor<1xindex>} : (!m) -> tensor<4xi32>
  %8:2 = mhlo.topk(%m, k = 1, largest = false) : !m -> (tensor<2x1xf32>, tensor<2x1xi32>)
  %c1 = arith.constant 1 : index
  %n = tensor.dim %d, %c1 : !d
  %k = arith.ceildivsi %n, %c1 : index
  %less = arith.cmpi ult, %k, %n : index
  cf.assert %less, "too long"
  %e = tensor.from_elements %n, %k : tensor<2xindex>
  %s = shape.shape_of %u : tensor<*xf32> -> tensor<?xindex>
  %w = shape.cstr_broadcastable %e, %s : tensor<2xindex>, tensor<?xindex>
  %9 = shape.assuming %w -> (tensor<?xindex>) {
    %both = shape.broadcast %e, %s : tensor<2xindex>, tensor<?xindex> -> tensor<?xindex>
    shape.assuming_yield %both : tensor<?xindex>
  }
  %flat = tensor.collapse_shape %d [[0, 1]] : !d into tensor<?xf32>
  %10 = tensor.expand_shape %flat [[0, 1]] output_shape [%n, 2] : tensor<?xf32> into tensor<?x2xf32>
  %11 = tensor.extract %e[%c1] : tensor<2xindex>
  return
}
