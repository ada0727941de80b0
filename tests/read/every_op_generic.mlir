// every_op.mlir, as the MLIR in jaxlib 0.10.2 prints it in generic form.
"builtin.module"() <{sym_name = "every_op"}> ({
  "sdy.mesh"() <{mesh = #sdy.mesh<["a"=1]>, sym_name = "mesh"}> : () -> ()
  "func.func"() <{arg_attrs = [{tf.aliasing_output = 0 : i32}, {jax.buffer_donor = true}], function_type = (tensor<2x3xf32>, tensor<i32>) -> tensor<2x3xf32>, res_attrs = [{jax.result_info = "result['y']"}], sym_name = "main", sym_visibility = "public"}> ({
  ^bb0(%arg1: tensor<2x3xf32>, %arg2: tensor<i32>):
    %1 = "stablehlo.constant"() <{value = dense<0.000000e+00> : tensor<f32>}> : () -> tensor<f32>
    %2 = "stablehlo.constant"() <{value = dense<[[1.500000e+00, -2.000000e-03, 0x7FC00001], [4.000000e+00, 5.000000e+00, 6.000000e+00]]> : tensor<2x3xf32>}> : () -> tensor<2x3xf32>
    %3 = "stablehlo.constant"() <{value = dense<[1, -1]> : tensor<2xi16>}> : () -> tensor<2xi16>
    %4 = "sdy.sharding_constraint"(%arg1) <{sharding = #sdy.sharding<@mesh, [{"a"}, {}]>}> : (tensor<2x3xf32>) -> tensor<2x3xf32>
    %5 = "stablehlo.iota"() <{iota_dimension = 1 : i64}> : () -> tensor<2x3xi32>
    %6 = "stablehlo.compare"(%4, %2) <{compare_type = #stablehlo<comparison_type TOTALORDER>, comparison_direction = #stablehlo<comparison_direction LT>}> : (tensor<2x3xf32>, tensor<2x3xf32>) -> tensor<2x3xi1>
    %7 = "stablehlo.select"(%6, %arg1, %2) : (tensor<2x3xi1>, tensor<2x3xf32>, tensor<2x3xf32>) -> tensor<2x3xf32>
    %8 = "stablehlo.clamp"(%1, %7, %2) : (tensor<f32>, tensor<2x3xf32>, tensor<2x3xf32>) -> tensor<2x3xf32>
    %9 = "stablehlo.reduce_precision"(%8) <{exponent_bits = 5 : i32, mantissa_bits = 10 : i32}> : (tensor<2x3xf32>) -> tensor<2x3xf32>
    %10 = "stablehlo.convert"(%5) : (tensor<2x3xi32>) -> tensor<2x3xf64>
    %11 = "stablehlo.bitcast_convert"(%arg1) : (tensor<2x3xf32>) -> tensor<2x3x2xui16>
    %12 = "stablehlo.complex"(%arg1, %arg1) : (tensor<2x3xf32>, tensor<2x3xf32>) -> tensor<2x3xcomplex<f32>>
    %13 = "stablehlo.real"(%12) : (tensor<2x3xcomplex<f32>>) -> tensor<2x3xf32>
    %14 = "stablehlo.imag"(%12) : (tensor<2x3xcomplex<f32>>) -> tensor<2x3xf32>
    %15 = "stablehlo.is_finite"(%arg1) : (tensor<2x3xf32>) -> tensor<2x3xi1>
    %16 = "chlo.next_after"(%arg1, %13) : (tensor<2x3xf32>, tensor<2x3xf32>) -> tensor<2x3xf32>
    %17 = "stablehlo.broadcast_in_dim"(%arg1) <{broadcast_dimensions = array<i64: 1, 2>}> : (tensor<2x3xf32>) -> tensor<2x2x3xf32>
    %18 = "stablehlo.concatenate"(%arg1, %14) <{dimension = 0 : i64}> : (tensor<2x3xf32>, tensor<2x3xf32>) -> tensor<4x3xf32>
    %19 = "stablehlo.dynamic_slice"(%arg1, %arg2, %arg2) <{slice_sizes = array<i64: 1, 2>}> : (tensor<2x3xf32>, tensor<i32>, tensor<i32>) -> tensor<1x2xf32>
    %20 = "stablehlo.dynamic_update_slice"(%arg1, %19, %arg2, %arg2) : (tensor<2x3xf32>, tensor<1x2xf32>, tensor<i32>, tensor<i32>) -> tensor<2x3xf32>
    %21 = "stablehlo.pad"(%arg1, %1) <{edge_padding_high = array<i64: 0, 2>, edge_padding_low = array<i64: 1, -1>, interior_padding = array<i64: 0, 1>}> : (tensor<2x3xf32>, tensor<f32>) -> tensor<3x6xf32>
    %22 = "stablehlo.reshape"(%arg1) : (tensor<2x3xf32>) -> tensor<6xf32>
    %23 = "stablehlo.reverse"(%arg1) <{dimensions = array<i64: 1>}> : (tensor<2x3xf32>) -> tensor<2x3xf32>
    %24 = "stablehlo.slice"(%arg1) <{limit_indices = array<i64: 2, 3>, start_indices = array<i64: 1, 0>, strides = array<i64: 1, 2>}> : (tensor<2x3xf32>) -> tensor<1x2xf32>
    %25 = "stablehlo.transpose"(%arg1) <{permutation = array<i64: 1, 0>}> : (tensor<2x3xf32>) -> tensor<3x2xf32>
    %26 = "stablehlo.get_dimension_size"(%arg1) <{dimension = 1 : i64}> : (tensor<2x3xf32>) -> tensor<i32>
    %27 = "stablehlo.dot_general"(%17, %arg1) <{dot_dimension_numbers = #stablehlo.dot<lhs_batching_dimensions = [1], rhs_batching_dimensions = [0], lhs_contracting_dimensions = [2], rhs_contracting_dimensions = [1]>, precision_config = [#stablehlo<precision HIGHEST>, #stablehlo<precision DEFAULT>]}> : (tensor<2x2x3xf32>, tensor<2x3xf32>) -> tensor<2x2xf32>
    %28 = "stablehlo.convolution"(%17, %17) <{batch_group_count = 1 : i64, dimension_numbers = #stablehlo.conv<[b, f, 0]x[i, o, 0]->[f, 0, b]>, feature_group_count = 1 : i64, lhs_dilation = array<i64: 3>, padding = dense<[[3, -1]]> : tensor<1x2xi64>, rhs_dilation = array<i64: 2>, window_reversal = array<i1: true>, window_strides = array<i64: 2>}> : (tensor<2x2x3xf32>, tensor<2x2x3xf32>) -> tensor<2x3x2xf32>
    %29 = "stablehlo.reduce"(%arg1, %1) <{dimensions = array<i64: 1>}> ({
    ^bb0(%arg21: tensor<f32>, %arg22: tensor<f32>):
      %52 = "stablehlo.add"(%arg21, %arg22) : (tensor<f32>, tensor<f32>) -> tensor<f32>
      "stablehlo.return"(%52) : (tensor<f32>) -> ()
    }) : (tensor<2x3xf32>, tensor<f32>) -> tensor<2xf32>
    %30:2 = "stablehlo.reduce"(%arg1, %5, %1, %arg2) <{dimensions = array<i64: 0>}> ({
    ^bb0(%arg17: tensor<f32>, %arg18: tensor<i32>, %arg19: tensor<f32>, %arg20: tensor<i32>):
      %50 = "stablehlo.maximum"(%arg17, %arg19) : (tensor<f32>, tensor<f32>) -> tensor<f32>
      %51 = "stablehlo.xor"(%arg20, %arg18) : (tensor<i32>, tensor<i32>) -> tensor<i32>
      "stablehlo.return"(%50, %51) : (tensor<f32>, tensor<i32>) -> ()
    }) : (tensor<2x3xf32>, tensor<2x3xi32>, tensor<f32>, tensor<i32>) -> (tensor<3xf32>, tensor<3xi32>)
    %31 = "stablehlo.reduce_window"(%arg1, %1) <{padding = dense<[[0, 0], [1, 0]]> : tensor<2x2xi64>, window_dilations = array<i64: 1, 2>, window_dimensions = array<i64: 1, 2>}> ({
    ^bb0(%arg15: tensor<f32>, %arg16: tensor<f32>):
      "stablehlo.return"(%arg16) : (tensor<f32>) -> ()
    }) : (tensor<2x3xf32>, tensor<f32>) -> tensor<2x2xf32>
    %32 = "stablehlo.select_and_scatter"(%arg1, %31, %1) <{window_dimensions = array<i64: 1, 2>}> ({
    ^bb0(%arg13: tensor<f32>, %arg14: tensor<f32>):
      %49 = "stablehlo.compare"(%arg13, %arg14) <{comparison_direction = #stablehlo<comparison_direction GE>}> : (tensor<f32>, tensor<f32>) -> tensor<i1>
      "stablehlo.return"(%49) : (tensor<i1>) -> ()
    }, {
    ^bb0(%arg11: tensor<f32>, %arg12: tensor<f32>):
      "stablehlo.return"(%arg11) : (tensor<f32>) -> ()
    }) : (tensor<2x3xf32>, tensor<2x2xf32>, tensor<f32>) -> tensor<2x3xf32>
    %33 = "stablehlo.gather"(%arg1, %5) <{dimension_numbers = #stablehlo.gather<collapsed_slice_dims = [1], operand_batching_dims = [0], start_indices_batching_dims = [0], start_index_map = [1], index_vector_dim = 2>, indices_are_sorted = true, slice_sizes = array<i64: 1, 1>}> : (tensor<2x3xf32>, tensor<2x3xi32>) -> tensor<2x3xf32>
    %34 = "stablehlo.scatter"(%arg1, %arg2, %30#0) <{scatter_dimension_numbers = #stablehlo.scatter<update_window_dims = [0], inserted_window_dims = [0], scatter_dims_to_operand_dims = [0]>, unique_indices = true}> ({
    ^bb0(%arg9: tensor<f32>, %arg10: tensor<f32>):
      "stablehlo.return"(%arg10) : (tensor<f32>) -> ()
    }) : (tensor<2x3xf32>, tensor<i32>, tensor<3xf32>) -> tensor<2x3xf32>
    %35 = "stablehlo.sort"(%30#1) <{is_stable = true}> ({
    ^bb0(%arg7: tensor<i32>, %arg8: tensor<i32>):
      %48 = "stablehlo.compare"(%arg7, %arg8) <{compare_type = #stablehlo<comparison_type SIGNED>, comparison_direction = #stablehlo<comparison_direction GT>}> : (tensor<i32>, tensor<i32>) -> tensor<i1>
      "stablehlo.return"(%48) : (tensor<i1>) -> ()
    }) : (tensor<3xi32>) -> tensor<3xi32>
    %36:2 = "chlo.top_k"(%arg1) <{k = 2 : i64}> : (tensor<2x3xf32>) -> (tensor<2x2xf32>, tensor<2x2xi32>)
    %37:2 = "stablehlo.while"(%arg2, %arg1) ({
    ^bb0(%arg5: tensor<i32>, %arg6: tensor<2x3xf32>):
      %47 = "stablehlo.compare"(%arg5, %26) <{comparison_direction = #stablehlo<comparison_direction NE>}> : (tensor<i32>, tensor<i32>) -> tensor<i1>
      "stablehlo.return"(%47) : (tensor<i1>) -> ()
    }, {
    ^bb0(%arg3: tensor<i32>, %arg4: tensor<2x3xf32>):
      %46 = "func.call"(%arg4) <{callee = @"a step"}> : (tensor<2x3xf32>) -> tensor<2x3xf32>
      "stablehlo.return"(%26, %46) : (tensor<i32>, tensor<2x3xf32>) -> ()
    }) : (tensor<i32>, tensor<2x3xf32>) -> (tensor<i32>, tensor<2x3xf32>)
    %38 = "stablehlo.case"(%37#0) ({
      %45 = "stablehlo.constant"() <{value = dense<true> : tensor<i1>}> : () -> tensor<i1>
      "stablehlo.return"(%45) : (tensor<i1>) -> ()
    }) : (tensor<i32>) -> tensor<i1>
    %39 = "stablehlo.if"(%38) ({
      "stablehlo.return"(%37#1) : (tensor<2x3xf32>) -> ()
    }, {
      "stablehlo.return"(%34) : (tensor<2x3xf32>) -> ()
    }) : (tensor<i1>) -> tensor<2x3xf32>
    %40 = "stablehlo.tuple"(%39, %arg2) : (tensor<2x3xf32>, tensor<i32>) -> tuple<tensor<2x3xf32>, tensor<i32>>
    %41 = "stablehlo.get_tuple_element"(%40) <{index = 0 : i32}> : (tuple<tensor<2x3xf32>, tensor<i32>>) -> tensor<2x3xf32>
    %42:2 = "stablehlo.optimization_barrier"(%41, %arg2) : (tensor<2x3xf32>, tensor<i32>) -> (tensor<2x3xf32>, tensor<i32>)
    %43 = "stablehlo.custom_call"(%arg1) <{backend_config = "a \22}\22 b", call_target_name = "log", has_side_effect = true}> : (tensor<2x3xf32>) -> !stablehlo.token
    %44 = "stablehlo.composite"(%42#0) <{composite_attributes = {rate = 1.000000e-01 : f32}, decomposition = @"a step", name = "my.step"}> : (tensor<2x3xf32>) -> tensor<2x3xf32>
    "func.return"(%44) : (tensor<2x3xf32>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<2x3xf32>) -> tensor<2x3xf32>, sym_name = "a step", sym_visibility = "private"}> ({
  ^bb0(%arg0: tensor<2x3xf32>):
    %0 = "chlo.square"(%arg0) : (tensor<2x3xf32>) -> tensor<2x3xf32>
    "func.return"(%0) : (tensor<2x3xf32>) -> ()
  }) : () -> ()
}) {mhlo.num_replicas = 1 : i32} : () -> ()
