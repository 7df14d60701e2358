"""For each kind, the kinds that can build on what a step of it has just made."""

_USE_SYNONYM = ("replace_id_with_synonym",)
_FILL_BLOCK = ("store", "function_call", "load", "access_chain", "add_copy_memory")
_HIDE_CONDITION = ("replace_boolean_constant_with_constant_binary",)
_ON_BRANCH = ("swap_conditional_branch_operands", "adjust_branch_weights")
_ON_SIGNATURE = (
    "add_parameter",
    "permute_function_parameters",
    "replace_parameter_with_global",
    "replace_params_with_struct",
    "set_function_control",
)
_ON_POINTER = ("load", "store", "access_chain", "add_copy_memory", "mutate_pointer")
_ON_ACCESS = ("set_memory_operands_mask", "move_instruction_down")
_ON_PHI = ("permute_phi_operands", "replace_opphi_id_from_dead_predecessor")

FOLLOW_UPS: dict[str, tuple[str, ...]] = {
    "access_chain": (
        *_ON_POINTER,
        "toggle_access_chain_instruction",
        "replace_opselect_with_conditional_branch",
    ),
    "add_bit_instruction_synonym": _USE_SYNONYM,
    "add_constant_null": ("record_synonymous_constants",),
    "add_copy_memory": ("replace_copy_memory_with_load_store", *_ON_ACCESS),
    "add_dead_block": (
        *_FILL_BLOCK,
        *_HIDE_CONDITION,
        "replace_branch_from_dead_block_with_exit",
        "replace_opphi_id_from_dead_predecessor",
    ),
    "add_dead_break": (*_HIDE_CONDITION, *_ON_BRANCH, "add_opphi_synonym"),
    "add_dead_continue": (*_HIDE_CONDITION, *_ON_BRANCH, "add_opphi_synonym"),
    "add_early_terminator_wrapper": ("wrap_early_terminator_in_function",),
    "add_function": ("function_call", "function_call", "merge_function_returns"),
    "add_global_variable": _ON_POINTER,
    "add_local_variable": (*_ON_POINTER, "swap_function_variables"),
    "add_loop_preheader": ("propagate_instruction_up", "add_opphi_synonym"),
    "add_loop_to_create_int_constant_synonym": (
        *_USE_SYNONYM,
        "set_loop_control",
        "add_loop_preheader",
    ),
    "add_opphi_synonym": (*_USE_SYNONYM, *_ON_PHI),
    "add_parameter": (*_ON_SIGNATURE, "replace_irrelevant_id"),
    "add_synonym": (*_USE_SYNONYM, "replace_copy_object_with_store_load"),
    "add_type_array": ("add_local_variable", "add_constant_composite"),
    "add_type_matrix": ("add_local_variable", "add_constant_composite"),
    "add_type_struct": ("add_local_variable", "composite_construct"),
    "add_type_vector": ("add_type_matrix", "composite_construct"),
    "composite_construct": (*_USE_SYNONYM, "compute_data_synonym_fact_closure"),
    "composite_extract": (*_USE_SYNONYM, "make_vector_operation_dynamic"),
    "composite_insert": (*_USE_SYNONYM, "make_vector_operation_dynamic"),
    "duplicate_region_with_selection": (
        *_HIDE_CONDITION,
        "replace_irrelevant_id",
        "flatten_conditional_branch",
        "propagate_instruction_up",
        "set_selection_control",
    ),
    "equation_instruction": (
        *_USE_SYNONYM,
        "swap_commutable_operands",
        "replace_add_sub_mul_with_carrying_extended",
    ),
    "expand_vector_reduction": _USE_SYNONYM,
    "flatten_conditional_branch": ("merge_blocks", "replace_opselect_with_conditional_branch"),
    "function_call": ("inline_function", "replace_irrelevant_id", "move_instruction_down"),
    "inline_function": ("merge_blocks", "replace_copy_object_with_store_load"),
    "invert_comparison_operator": ("propagate_instruction_down", "swap_commutable_operands"),
    "load": (*_ON_ACCESS, "store"),
    "merge_function_returns": ("inline_function", *_HIDE_CONDITION, "add_dead_break"),
    "mutate_pointer": ("replace_irrelevant_id", "set_memory_operands_mask"),
    "outline_function": (*_ON_SIGNATURE, "swap_two_functions"),
    "propagate_instruction_down": ("propagate_instruction_down", *_ON_PHI),
    "propagate_instruction_up": ("propagate_instruction_up", *_ON_PHI),
    "push_id_through_variable": (*_USE_SYNONYM, "replace_load_store_with_copy_memory"),
    "replace_boolean_constant_with_constant_binary": (
        "replace_constant_with_uniform",
        "push_id_through_variable",
        "add_loop_to_create_int_constant_synonym",
        "invert_comparison_operator",
    ),
    "replace_branch_from_dead_block_with_exit": (
        "wrap_early_terminator_in_function",
        "merge_function_returns",
    ),
    "replace_copy_memory_with_load_store": _ON_ACCESS,
    "replace_linear_algebra_instruction": (
        "make_vector_operation_dynamic",
        "add_no_contraction_decoration",
    ),
    "replace_load_store_with_copy_memory": _ON_ACCESS,
    "replace_opselect_with_conditional_branch": (*_ON_BRANCH, "propagate_instruction_up"),
    "split_block": ("add_dead_block", "add_dead_break", "add_dead_continue", "add_opphi_synonym"),
    "store": (*_ON_ACCESS, "replace_irrelevant_id", "replace_load_store_with_copy_memory"),
    "vector_shuffle": _USE_SYNONYM,
    "wrap_region_in_selection": ("replace_irrelevant_id", *_HIDE_CONDITION, "add_dead_break"),
    "wrap_vector_synonym": _USE_SYNONYM,
}
