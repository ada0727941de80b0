// The ops and types of StableHLO that engines do not see.
!m = tensor<2x2xf32>
!v = tensor<2xf32>
!s = tensor<f32>
!sizes = tensor<2xi32>
!q = !quant.uniform<i8<-127:127>:f32:1, {0.5, 0.25:1}>
module attributes {mhlo.num_partitions = 1 : i32} {
  sdy.mesh @mesh = <["a"=1]>
  func.func private @less(%a: !s, %b: !s) -> tensor<i1> {
    %0 = stablehlo.compare LT, %a, %b : (!s, !s) -> tensor<i1>
    return %0 : tensor<i1>
  }
  func.func private @outside(!m) -> !m
  func.func @dynamic(%b: tensor<i32> {jax.global_constant = "b"}, %n: !sizes, %z: !s,
      %x: tensor<?x2xf32> {rt.constraint = "shape", mhlo.sharding = "{replicated}"}, %m: tensor<8x2xf32>) {
    %0 = stablehlo.dynamic_broadcast_in_dim %z, %n, dims = [] : (!s, !sizes) -> tensor<?x2xf32>
    %1 = stablehlo.dynamic_iota %n, dim = 0 : (!sizes) -> tensor<?x?xi4>
    %2 = stablehlo.dynamic_reshape %x, %n : (tensor<?x2xf32>, !sizes) -> tensor<2x?xf32>
    %3 = stablehlo.dynamic_pad %x, %z, %n, %n, %n : (tensor<?x2xf32>, !s, !sizes, !sizes, !sizes) -> tensor<?x?xf32>
    %4 = stablehlo.real_dynamic_slice %x, %n, %n, %n : (tensor<?x2xf32>, !sizes, !sizes, !sizes) -> tensor<?x?xf32>
    %5 = stablehlo.set_dimension_size %m, %b, dim = 0 : (tensor<8x2xf32>, tensor<i32>) -> tensor<?x2xf32, #stablehlo.bounds<8, ?>>
    %6 = "stablehlo.dynamic_gather"(%x, %n, %n) {dimension_numbers = #stablehlo.gather<offset_dims = [0, 1], start_index_map = [0, 1]>} : (tensor<?x2xf32>, !sizes, !sizes) -> tensor<?x?xf32>
    %7 = stablehlo.rng %z, %z, %n, distribution = NORMAL : (!s, !s, !sizes) -> tensor<?x?xf32>
    return
  }
  func.func @numeric(%m: !m, %v: !v, %state: tensor<2xui64>) {
    %0 = stablehlo.cholesky %m, lower = true : !m
    %1 = "stablehlo.triangular_solve"(%0, %m) {left_side = true, lower = true, unit_diagonal = false, transpose_a = #stablehlo<transpose ADJOINT>} : (!m, !m) -> !m
    %2 = stablehlo.fft %m, type = RFFT, length = [2] : (!m) -> tensor<2x2xcomplex<f32>>
    %3:2 = stablehlo.rng_bit_generator %state, algorithm = PHILOX : (tensor<2xui64>) -> (tensor<2xui64>, tensor<3xui32>)
    %4:3 = "stablehlo.batch_norm_training"(%m, %v, %v) {epsilon = 1.0e-3 : f32, feature_index = 1} : (!m, !v, !v) -> (!m, !v, !v)
    %5 = stablehlo.uniform_quantize %m : (!m) -> tensor<2x2x!q>
    %6 = stablehlo.uniform_dequantize %5 : (tensor<2x2x!q>) -> !m
    %7 = stablehlo.dot_general %m, %m, contracting_dims = [1] x [0], algorithm = <lhs_precision_type = tf32, rhs_precision_type = tf32, accumulation_type = f32, lhs_component_count = 1, rhs_component_count = 1, num_primitive_operations = 1, allow_imprecise_accumulation = false> : (!m, !m) -> !m
    %8 = stablehlo.custom_call @f(%m) {called_computations = [@less], mhlo.backend_config = {uplo = 76 : ui8, eps = 0.5 : f32, raw = "a\00b"}, operand_layouts = [dense<[0, 1]> : tensor<2xindex>], result_layouts = [dense<[0, 1]> : tensor<2xindex>], output_operand_aliases = [#stablehlo.output_operand_alias<output_tuple_indices = [], operand_index = 0, operand_tuple_indices = []>]} : (!m) -> !m
    %9 = stablehlo.einsum %m, %v, config = "ab,b->a" : (!m, !v) -> !v
    %10 = stablehlo.constant dense_resource<w> : tensor<2xf8E4M3FN>
    check.expect_almost_eq_const %v, dense<[1.0, 2.0]> : !v {tolerance = 0.1 : f64}
    return
  }
  func.func @communicate(%m: !m) {
    %t = stablehlo.create_token : !stablehlo.token
    %0:2 = "stablehlo.infeed"(%t) : (!stablehlo.token) -> (!m, !stablehlo.token)
    %1 = "stablehlo.send"(%m, %t) {channel_handle = #stablehlo.channel_handle<handle = 1, type = 2>, is_host_transfer = true} : (!m, !stablehlo.token) -> !stablehlo.token
    %2 = "stablehlo.all_gather"(%m) {all_gather_dim = 0, replica_groups = dense<[[0, 1]]> : tensor<1x2xi64>} : (!m) -> tensor<4x2xf32>
    %3 = "stablehlo.cross-replica-sum"(%m) {replica_groups = dense<0> : tensor<1x1xi64>} : (!m) -> !m
    %s = stablehlo.custom_call @Sharding(%m) {mhlo.sharding = "{replicated}"} : (!m) -> !m
    %4 = "stablehlo.collective_permute"(%m) {source_target_pairs = dense<0> : tensor<1x2xi64>} : (!m) -> !m
    %5 = sdy.manual_computation(%m) in_shardings=[<@mesh, [{"a"}, {}]>] out_shardings=[<@mesh, [{"a"}, {}]>] manual_axes={"a"} (%x: !m) {
      sdy.return %x : !m
    } : (!m) -> !m
    return
  }
}
{-# dialect_resources: {builtin: {w: "0x010000003840"}} #-}
