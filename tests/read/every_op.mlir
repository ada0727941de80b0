// Each kind of op, in its pretty form where it has one. every_op_generic.mlir is this file as
// MLIR prints it in generic form.
module @every_op attributes {mhlo.num_replicas = 1 : i32} {
  sdy.mesh @mesh = <["a"=1]>
  func.func public @main(%x: tensor<2x3xf32> {tf.aliasing_output = 0 : i32}, %i: tensor<i32> {jax.buffer_donor = true}) -> (tensor<2x3xf32> {jax.result_info = "result['y']"}) {
    %zero = stablehlo.constant dense<0.0> : tensor<f32>
    %table = stablehlo.constant dense<[[1.5, -2.0e-3, 0x7FC00001], [4.0, 5.0, 6.0]]> : tensor<2x3xf32>
    %bytes = stablehlo.constant dense<"0x0100FFFF"> : tensor<2xi16>
    %sharded = sdy.sharding_constraint %x <@mesh, [{"a"}, {}]> : tensor<2x3xf32>
    %count = stablehlo.iota dim = 1 : tensor<2x3xi32>
    %less = stablehlo.compare LT, %sharded, %table, TOTALORDER : (tensor<2x3xf32>, tensor<2x3xf32>) -> tensor<2x3xi1>
    %chosen = stablehlo.select %less, %x, %table : tensor<2x3xi1>, tensor<2x3xf32>
    %clamped = stablehlo.clamp %zero, %chosen, %table : (tensor<f32>, tensor<2x3xf32>, tensor<2x3xf32>) -> tensor<2x3xf32>
    %rounded = stablehlo.reduce_precision %clamped, format = e5m10 : tensor<2x3xf32>
    %wide = stablehlo.convert %count : (tensor<2x3xi32>) -> tensor<2x3xf64>
    %halves = stablehlo.bitcast_convert %x : (tensor<2x3xf32>) -> tensor<2x3x2xui16>
    %z = stablehlo.complex %x, %x : tensor<2x3xcomplex<f32>>
    %re = stablehlo.real %z : (tensor<2x3xcomplex<f32>>) -> tensor<2x3xf32>
    %im = stablehlo.imag %z : (tensor<2x3xcomplex<f32>>) -> tensor<2x3xf32>
    %finite = stablehlo.is_finite %x : (tensor<2x3xf32>) -> tensor<2x3xi1>
    %next = chlo.next_after %x, %re : tensor<2x3xf32>, tensor<2x3xf32> -> tensor<2x3xf32>
    %image = stablehlo.broadcast_in_dim %x, dims = [1, 2] : (tensor<2x3xf32>) -> tensor<2x2x3xf32>
    %joined = stablehlo.concatenate %x, %im, dim = 0 : (tensor<2x3xf32>, tensor<2x3xf32>) -> tensor<4x3xf32>
    %part = stablehlo.dynamic_slice %x, %i, %i, sizes = [1, 2] : (tensor<2x3xf32>, tensor<i32>, tensor<i32>) -> tensor<1x2xf32>
    %updated = stablehlo.dynamic_update_slice %x, %part, %i, %i : (tensor<2x3xf32>, tensor<1x2xf32>, tensor<i32>, tensor<i32>) -> tensor<2x3xf32>
    %padded = stablehlo.pad %x, %zero, low = [1, -1], high = [0, 2], interior = [0, 1] : (tensor<2x3xf32>, tensor<f32>) -> tensor<3x6xf32>
    %flat = stablehlo.reshape %x : (tensor<2x3xf32>) -> tensor<6xf32>
    %reversed = stablehlo.reverse %x, dims = [1] : tensor<2x3xf32>
    %sliced = stablehlo.slice %x [1:2, 0:3:2] : (tensor<2x3xf32>) -> tensor<1x2xf32>
    %turned = stablehlo.transpose %x, dims = [1, 0] : (tensor<2x3xf32>) -> tensor<3x2xf32>
    %size = stablehlo.get_dimension_size %x, dim = 1 : (tensor<2x3xf32>) -> tensor<i32>
    %product = stablehlo.dot_general %image, %x, batching_dims = [1] x [0], contracting_dims = [2] x [1], precision = [HIGHEST, DEFAULT] : (tensor<2x2x3xf32>, tensor<2x3xf32>) -> tensor<2x2xf32>
    %filtered = stablehlo.convolution(%image, %image) dim_numbers = [b, f, 0]x[i, o, 0]->[f, 0, b], window = {stride = [2], pad = [[3, -1]], lhs_dilate = [3], rhs_dilate = [2], reverse = [true]} {batch_group_count = 1 : i64, feature_group_count = 1 : i64} : (tensor<2x2x3xf32>, tensor<2x2x3xf32>) -> tensor<2x3x2xf32>
    %sum = stablehlo.reduce(%x init: %zero) applies stablehlo.add across dimensions = [1] : (tensor<2x3xf32>, tensor<f32>) -> tensor<2xf32>
    %best:2 = stablehlo.reduce(%x init: %zero), (%count init: %i) across dimensions = [0] : (tensor<2x3xf32>, tensor<2x3xi32>, tensor<f32>, tensor<i32>) -> (tensor<3xf32>, tensor<3xi32>)
     reducer(%a: tensor<f32>, %b: tensor<f32>) (%j: tensor<i32>, %k: tensor<i32>) {
      %larger = stablehlo.maximum %a, %b : tensor<f32>
      %mixed = stablehlo.xor %k, %j : tensor<i32>
      stablehlo.return %larger, %mixed : tensor<f32>, tensor<i32>
    }
    %pooled = "stablehlo.reduce_window"(%x, %zero) <{window_dimensions = array<i64: 1, 2>, window_dilations = array<i64: 1, 2>, padding = dense<[[0, 0], [1, 0]]> : tensor<2x2xi64>}> ({
    ^bb0(%a: tensor<f32>, %b: tensor<f32>):
      stablehlo.return %b : tensor<f32>
    }) : (tensor<2x3xf32>, tensor<f32>) -> tensor<2x2xf32>
    %unpooled = "stablehlo.select_and_scatter"(%x, %pooled, %zero) <{window_dimensions = array<i64: 1, 2>}> ({
    ^bb0(%a: tensor<f32>, %b: tensor<f32>):
      %keep = stablehlo.compare GE, %a, %b : (tensor<f32>, tensor<f32>) -> tensor<i1>
      stablehlo.return %keep : tensor<i1>
    }, {
    ^bb0(%a: tensor<f32>, %b: tensor<f32>):
      stablehlo.return %a : tensor<f32>
    }) : (tensor<2x3xf32>, tensor<2x2xf32>, tensor<f32>) -> tensor<2x3xf32>
    %picked = "stablehlo.gather"(%x, %count) <{dimension_numbers = #stablehlo.gather<collapsed_slice_dims = [1], operand_batching_dims = [0], start_indices_batching_dims = [0], start_index_map = [1], index_vector_dim = 2>, slice_sizes = array<i64: 1, 1>, indices_are_sorted = true}> : (tensor<2x3xf32>, tensor<2x3xi32>) -> tensor<2x3xf32>
    %placed = "stablehlo.scatter"(%x, %i, %best#0) <{scatter_dimension_numbers = #stablehlo.scatter<update_window_dims = [0], inserted_window_dims = [0], scatter_dims_to_operand_dims = [0]>, unique_indices = true}> ({
    ^bb0(%a: tensor<f32>, %b: tensor<f32>):
      stablehlo.return %b : tensor<f32>
    }) : (tensor<2x3xf32>, tensor<i32>, tensor<3xf32>) -> tensor<2x3xf32>
    %sorted = "stablehlo.sort"(%best#1) <{is_stable = true}> ({
    ^bb0(%a: tensor<i32>, %b: tensor<i32>):
      %before = stablehlo.compare GT, %a, %b, SIGNED : (tensor<i32>, tensor<i32>) -> tensor<i1>
      stablehlo.return %before : tensor<i1>
    }) : (tensor<3xi32>) -> tensor<3xi32>
    %values, %indices = chlo.top_k(%x, k = 2) : tensor<2x3xf32> -> (tensor<2x2xf32>, tensor<2x2xi32>)
    %loop:2 = stablehlo.while(%n = %i, %state = %x) : tensor<i32>, tensor<2x3xf32>
     cond {
      %more = stablehlo.compare NE, %n, %size : (tensor<i32>, tensor<i32>) -> tensor<i1>
      stablehlo.return %more : tensor<i1>
    } do {
      %step = func.call @"a step"(%state) : (tensor<2x3xf32>) -> tensor<2x3xf32>
      stablehlo.return %size, %step : tensor<i32>, tensor<2x3xf32>
    }
    %flag = "stablehlo.case"(%loop#0) ({
      %true = stablehlo.constant dense<true> : tensor<i1>
      stablehlo.return %true : tensor<i1>
    }) : (tensor<i32>) -> tensor<i1>
    %either = "stablehlo.if"(%flag) ({
      stablehlo.return %loop#1 : tensor<2x3xf32>
    }, {
      stablehlo.return %placed : tensor<2x3xf32>
    }) : (tensor<i1>) -> tensor<2x3xf32>
    %pair = stablehlo.tuple %either, %i : tuple<tensor<2x3xf32>, tensor<i32>>
    %first = stablehlo.get_tuple_element %pair[0] : (tuple<tensor<2x3xf32>, tensor<i32>>) -> tensor<2x3xf32>
    %fenced:2 = stablehlo.optimization_barrier %first, %i : tensor<2x3xf32>, tensor<i32>
    %token = stablehlo.custom_call @log(%x) {backend_config = "a \"}\" b", has_side_effect = true} : (tensor<2x3xf32>) -> !stablehlo.token
    %y = stablehlo.composite "my.step" %fenced#0 {composite_attributes = {rate = 1.0e-1 : f32}, decomposition = @"a step"} : (tensor<2x3xf32>) -> tensor<2x3xf32>
    return %y : tensor<2x3xf32>
  }
  func.func private @"a step"(%x: tensor<2x3xf32>) -> tensor<2x3xf32> {
    %square = chlo.square %x : tensor<2x3xf32> -> tensor<2x3xf32>
    return %square : tensor<2x3xf32>
  }
}
