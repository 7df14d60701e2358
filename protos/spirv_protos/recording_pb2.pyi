from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class UInt32Pair(_message.Message):
    __slots__ = ("first", "second")
    FIRST_FIELD_NUMBER: _ClassVar[int]
    SECOND_FIELD_NUMBER: _ClassVar[int]
    first: int
    second: int
    def __init__(self, first: _Optional[int] = ..., second: _Optional[int] = ...) -> None: ...

class InstructionDescriptor(_message.Message):
    __slots__ = ("base_instruction_result_id", "target_instruction_opcode", "num_opcodes_to_ignore")
    BASE_INSTRUCTION_RESULT_ID_FIELD_NUMBER: _ClassVar[int]
    TARGET_INSTRUCTION_OPCODE_FIELD_NUMBER: _ClassVar[int]
    NUM_OPCODES_TO_IGNORE_FIELD_NUMBER: _ClassVar[int]
    base_instruction_result_id: int
    target_instruction_opcode: int
    num_opcodes_to_ignore: int
    def __init__(self, base_instruction_result_id: _Optional[int] = ..., target_instruction_opcode: _Optional[int] = ..., num_opcodes_to_ignore: _Optional[int] = ...) -> None: ...

class IdUseDescriptor(_message.Message):
    __slots__ = ("id_of_interest", "enclosing_instruction", "in_operand_index")
    ID_OF_INTEREST_FIELD_NUMBER: _ClassVar[int]
    ENCLOSING_INSTRUCTION_FIELD_NUMBER: _ClassVar[int]
    IN_OPERAND_INDEX_FIELD_NUMBER: _ClassVar[int]
    id_of_interest: int
    enclosing_instruction: InstructionDescriptor
    in_operand_index: int
    def __init__(self, id_of_interest: _Optional[int] = ..., enclosing_instruction: _Optional[_Union[InstructionDescriptor, _Mapping]] = ..., in_operand_index: _Optional[int] = ...) -> None: ...

class DataDescriptor(_message.Message):
    __slots__ = ("object", "index")
    OBJECT_FIELD_NUMBER: _ClassVar[int]
    INDEX_FIELD_NUMBER: _ClassVar[int]
    object: int
    index: _containers.RepeatedScalarFieldContainer[int]
    def __init__(self, object: _Optional[int] = ..., index: _Optional[_Iterable[int]] = ...) -> None: ...

class UniformBufferElementDescriptor(_message.Message):
    __slots__ = ("descriptor_set", "binding", "index")
    DESCRIPTOR_SET_FIELD_NUMBER: _ClassVar[int]
    BINDING_FIELD_NUMBER: _ClassVar[int]
    INDEX_FIELD_NUMBER: _ClassVar[int]
    descriptor_set: int
    binding: int
    index: _containers.RepeatedScalarFieldContainer[int]
    def __init__(self, descriptor_set: _Optional[int] = ..., binding: _Optional[int] = ..., index: _Optional[_Iterable[int]] = ...) -> None: ...

class InstructionOperand(_message.Message):
    __slots__ = ("operand_type", "operand_data")
    OPERAND_TYPE_FIELD_NUMBER: _ClassVar[int]
    OPERAND_DATA_FIELD_NUMBER: _ClassVar[int]
    operand_type: int
    operand_data: _containers.RepeatedScalarFieldContainer[int]
    def __init__(self, operand_type: _Optional[int] = ..., operand_data: _Optional[_Iterable[int]] = ...) -> None: ...

class Instruction(_message.Message):
    __slots__ = ("opcode", "result_type_id", "result_id", "input_operand")
    OPCODE_FIELD_NUMBER: _ClassVar[int]
    RESULT_TYPE_ID_FIELD_NUMBER: _ClassVar[int]
    RESULT_ID_FIELD_NUMBER: _ClassVar[int]
    INPUT_OPERAND_FIELD_NUMBER: _ClassVar[int]
    opcode: int
    result_type_id: int
    result_id: int
    input_operand: _containers.RepeatedCompositeFieldContainer[InstructionOperand]
    def __init__(self, opcode: _Optional[int] = ..., result_type_id: _Optional[int] = ..., result_id: _Optional[int] = ..., input_operand: _Optional[_Iterable[_Union[InstructionOperand, _Mapping]]] = ...) -> None: ...

class FactSequence(_message.Message):
    __slots__ = ("fact",)
    FACT_FIELD_NUMBER: _ClassVar[int]
    fact: _containers.RepeatedCompositeFieldContainer[Fact]
    def __init__(self, fact: _Optional[_Iterable[_Union[Fact, _Mapping]]] = ...) -> None: ...

class Fact(_message.Message):
    __slots__ = ("constant_uniform_fact", "data_synonym_fact", "block_is_dead_fact", "function_is_livesafe_fact", "pointee_value_is_irrelevant_fact", "id_equation_fact", "id_is_irrelevant")
    CONSTANT_UNIFORM_FACT_FIELD_NUMBER: _ClassVar[int]
    DATA_SYNONYM_FACT_FIELD_NUMBER: _ClassVar[int]
    BLOCK_IS_DEAD_FACT_FIELD_NUMBER: _ClassVar[int]
    FUNCTION_IS_LIVESAFE_FACT_FIELD_NUMBER: _ClassVar[int]
    POINTEE_VALUE_IS_IRRELEVANT_FACT_FIELD_NUMBER: _ClassVar[int]
    ID_EQUATION_FACT_FIELD_NUMBER: _ClassVar[int]
    ID_IS_IRRELEVANT_FIELD_NUMBER: _ClassVar[int]
    constant_uniform_fact: FactConstantUniform
    data_synonym_fact: FactDataSynonym
    block_is_dead_fact: FactBlockIsDead
    function_is_livesafe_fact: FactFunctionIsLivesafe
    pointee_value_is_irrelevant_fact: FactPointeeValueIsIrrelevant
    id_equation_fact: FactIdEquation
    id_is_irrelevant: FactIdIsIrrelevant
    def __init__(self, constant_uniform_fact: _Optional[_Union[FactConstantUniform, _Mapping]] = ..., data_synonym_fact: _Optional[_Union[FactDataSynonym, _Mapping]] = ..., block_is_dead_fact: _Optional[_Union[FactBlockIsDead, _Mapping]] = ..., function_is_livesafe_fact: _Optional[_Union[FactFunctionIsLivesafe, _Mapping]] = ..., pointee_value_is_irrelevant_fact: _Optional[_Union[FactPointeeValueIsIrrelevant, _Mapping]] = ..., id_equation_fact: _Optional[_Union[FactIdEquation, _Mapping]] = ..., id_is_irrelevant: _Optional[_Union[FactIdIsIrrelevant, _Mapping]] = ...) -> None: ...

class FactBlockIsDead(_message.Message):
    __slots__ = ("block_id",)
    BLOCK_ID_FIELD_NUMBER: _ClassVar[int]
    block_id: int
    def __init__(self, block_id: _Optional[int] = ...) -> None: ...

class FactConstantUniform(_message.Message):
    __slots__ = ("uniform_buffer_element_descriptor", "constant_word")
    UNIFORM_BUFFER_ELEMENT_DESCRIPTOR_FIELD_NUMBER: _ClassVar[int]
    CONSTANT_WORD_FIELD_NUMBER: _ClassVar[int]
    uniform_buffer_element_descriptor: UniformBufferElementDescriptor
    constant_word: _containers.RepeatedScalarFieldContainer[int]
    def __init__(self, uniform_buffer_element_descriptor: _Optional[_Union[UniformBufferElementDescriptor, _Mapping]] = ..., constant_word: _Optional[_Iterable[int]] = ...) -> None: ...

class FactDataSynonym(_message.Message):
    __slots__ = ("data1", "data2")
    DATA1_FIELD_NUMBER: _ClassVar[int]
    DATA2_FIELD_NUMBER: _ClassVar[int]
    data1: DataDescriptor
    data2: DataDescriptor
    def __init__(self, data1: _Optional[_Union[DataDescriptor, _Mapping]] = ..., data2: _Optional[_Union[DataDescriptor, _Mapping]] = ...) -> None: ...

class FactFunctionIsLivesafe(_message.Message):
    __slots__ = ("function_id",)
    FUNCTION_ID_FIELD_NUMBER: _ClassVar[int]
    function_id: int
    def __init__(self, function_id: _Optional[int] = ...) -> None: ...

class FactIdEquation(_message.Message):
    __slots__ = ("lhs_id", "opcode", "rhs_id")
    LHS_ID_FIELD_NUMBER: _ClassVar[int]
    OPCODE_FIELD_NUMBER: _ClassVar[int]
    RHS_ID_FIELD_NUMBER: _ClassVar[int]
    lhs_id: int
    opcode: int
    rhs_id: _containers.RepeatedScalarFieldContainer[int]
    def __init__(self, lhs_id: _Optional[int] = ..., opcode: _Optional[int] = ..., rhs_id: _Optional[_Iterable[int]] = ...) -> None: ...

class FactIdIsIrrelevant(_message.Message):
    __slots__ = ("result_id",)
    RESULT_ID_FIELD_NUMBER: _ClassVar[int]
    result_id: int
    def __init__(self, result_id: _Optional[int] = ...) -> None: ...

class FactPointeeValueIsIrrelevant(_message.Message):
    __slots__ = ("pointer_id",)
    POINTER_ID_FIELD_NUMBER: _ClassVar[int]
    pointer_id: int
    def __init__(self, pointer_id: _Optional[int] = ...) -> None: ...

class AccessChainClampingInfo(_message.Message):
    __slots__ = ("access_chain_id", "compare_and_select_ids")
    ACCESS_CHAIN_ID_FIELD_NUMBER: _ClassVar[int]
    COMPARE_AND_SELECT_IDS_FIELD_NUMBER: _ClassVar[int]
    access_chain_id: int
    compare_and_select_ids: _containers.RepeatedCompositeFieldContainer[UInt32Pair]
    def __init__(self, access_chain_id: _Optional[int] = ..., compare_and_select_ids: _Optional[_Iterable[_Union[UInt32Pair, _Mapping]]] = ...) -> None: ...

class SideEffectWrapperInfo(_message.Message):
    __slots__ = ("instruction", "merge_block_id", "execute_block_id", "actual_result_id", "alternative_block_id", "placeholder_result_id", "value_to_copy_id")
    INSTRUCTION_FIELD_NUMBER: _ClassVar[int]
    MERGE_BLOCK_ID_FIELD_NUMBER: _ClassVar[int]
    EXECUTE_BLOCK_ID_FIELD_NUMBER: _ClassVar[int]
    ACTUAL_RESULT_ID_FIELD_NUMBER: _ClassVar[int]
    ALTERNATIVE_BLOCK_ID_FIELD_NUMBER: _ClassVar[int]
    PLACEHOLDER_RESULT_ID_FIELD_NUMBER: _ClassVar[int]
    VALUE_TO_COPY_ID_FIELD_NUMBER: _ClassVar[int]
    instruction: InstructionDescriptor
    merge_block_id: int
    execute_block_id: int
    actual_result_id: int
    alternative_block_id: int
    placeholder_result_id: int
    value_to_copy_id: int
    def __init__(self, instruction: _Optional[_Union[InstructionDescriptor, _Mapping]] = ..., merge_block_id: _Optional[int] = ..., execute_block_id: _Optional[int] = ..., actual_result_id: _Optional[int] = ..., alternative_block_id: _Optional[int] = ..., placeholder_result_id: _Optional[int] = ..., value_to_copy_id: _Optional[int] = ...) -> None: ...

class ReturnMergingInfo(_message.Message):
    __slots__ = ("merge_block_id", "is_returning_id", "maybe_return_val_id", "opphi_to_suitable_id")
    MERGE_BLOCK_ID_FIELD_NUMBER: _ClassVar[int]
    IS_RETURNING_ID_FIELD_NUMBER: _ClassVar[int]
    MAYBE_RETURN_VAL_ID_FIELD_NUMBER: _ClassVar[int]
    OPPHI_TO_SUITABLE_ID_FIELD_NUMBER: _ClassVar[int]
    merge_block_id: int
    is_returning_id: int
    maybe_return_val_id: int
    opphi_to_suitable_id: _containers.RepeatedCompositeFieldContainer[UInt32Pair]
    def __init__(self, merge_block_id: _Optional[int] = ..., is_returning_id: _Optional[int] = ..., maybe_return_val_id: _Optional[int] = ..., opphi_to_suitable_id: _Optional[_Iterable[_Union[UInt32Pair, _Mapping]]] = ...) -> None: ...

class LoopLimiterInfo(_message.Message):
    __slots__ = ("loop_header_id", "load_id", "increment_id", "compare_id", "logical_op_id", "phi_id")
    LOOP_HEADER_ID_FIELD_NUMBER: _ClassVar[int]
    LOAD_ID_FIELD_NUMBER: _ClassVar[int]
    INCREMENT_ID_FIELD_NUMBER: _ClassVar[int]
    COMPARE_ID_FIELD_NUMBER: _ClassVar[int]
    LOGICAL_OP_ID_FIELD_NUMBER: _ClassVar[int]
    PHI_ID_FIELD_NUMBER: _ClassVar[int]
    loop_header_id: int
    load_id: int
    increment_id: int
    compare_id: int
    logical_op_id: int
    phi_id: _containers.RepeatedScalarFieldContainer[int]
    def __init__(self, loop_header_id: _Optional[int] = ..., load_id: _Optional[int] = ..., increment_id: _Optional[int] = ..., compare_id: _Optional[int] = ..., logical_op_id: _Optional[int] = ..., phi_id: _Optional[_Iterable[int]] = ...) -> None: ...

class TransformationSequence(_message.Message):
    __slots__ = ("transformation",)
    TRANSFORMATION_FIELD_NUMBER: _ClassVar[int]
    transformation: _containers.RepeatedCompositeFieldContainer[Transformation]
    def __init__(self, transformation: _Optional[_Iterable[_Union[Transformation, _Mapping]]] = ...) -> None: ...

class Transformation(_message.Message):
    __slots__ = ("move_block_down", "split_block", "add_constant_boolean", "add_constant_scalar", "add_type_boolean", "add_type_float", "add_type_int", "add_dead_break", "replace_boolean_constant_with_constant_binary", "add_type_pointer", "replace_constant_with_uniform", "add_dead_continue", "replace_id_with_synonym", "set_selection_control", "composite_construct", "set_loop_control", "set_function_control", "add_no_contraction_decoration", "set_memory_operands_mask", "composite_extract", "vector_shuffle", "outline_function", "merge_blocks", "add_type_vector", "add_type_array", "add_type_matrix", "add_type_struct", "add_type_function", "add_constant_composite", "add_global_variable", "add_global_undef", "add_function", "add_dead_block", "add_local_variable", "load", "store", "function_call", "access_chain", "equation_instruction", "swap_commutable_operands", "permute_function_parameters", "toggle_access_chain_instruction", "add_constant_null", "compute_data_synonym_fact_closure", "adjust_branch_weights", "push_id_through_variable", "add_spec_constant_op", "replace_linear_algebra_instruction", "swap_conditional_branch_operands", "permute_phi_operands", "add_parameter", "add_copy_memory", "invert_comparison_operator", "add_image_sample_unused_components", "replace_parameter_with_global", "record_synonymous_constants", "add_synonym", "add_relaxed_decoration", "replace_params_with_struct", "replace_copy_object_with_store_load", "replace_copy_memory_with_load_store", "replace_load_store_with_copy_memory", "add_loop_preheader", "move_instruction_down", "make_vector_operation_dynamic", "replace_add_sub_mul_with_carrying_extended", "propagate_instruction_up", "composite_insert", "inline_function", "add_opphi_synonym", "mutate_pointer", "replace_irrelevant_id", "replace_opphi_id_from_dead_predecessor", "replace_opselect_with_conditional_branch", "duplicate_region_with_selection", "flatten_conditional_branch", "add_bit_instruction_synonym", "add_loop_to_create_int_constant_synonym", "wrap_region_in_selection", "add_early_terminator_wrapper", "propagate_instruction_down", "replace_branch_from_dead_block_with_exit", "wrap_early_terminator_in_function", "merge_function_returns", "expand_vector_reduction", "swap_function_variables", "swap_two_functions", "wrap_vector_synonym")
    MOVE_BLOCK_DOWN_FIELD_NUMBER: _ClassVar[int]
    SPLIT_BLOCK_FIELD_NUMBER: _ClassVar[int]
    ADD_CONSTANT_BOOLEAN_FIELD_NUMBER: _ClassVar[int]
    ADD_CONSTANT_SCALAR_FIELD_NUMBER: _ClassVar[int]
    ADD_TYPE_BOOLEAN_FIELD_NUMBER: _ClassVar[int]
    ADD_TYPE_FLOAT_FIELD_NUMBER: _ClassVar[int]
    ADD_TYPE_INT_FIELD_NUMBER: _ClassVar[int]
    ADD_DEAD_BREAK_FIELD_NUMBER: _ClassVar[int]
    REPLACE_BOOLEAN_CONSTANT_WITH_CONSTANT_BINARY_FIELD_NUMBER: _ClassVar[int]
    ADD_TYPE_POINTER_FIELD_NUMBER: _ClassVar[int]
    REPLACE_CONSTANT_WITH_UNIFORM_FIELD_NUMBER: _ClassVar[int]
    ADD_DEAD_CONTINUE_FIELD_NUMBER: _ClassVar[int]
    REPLACE_ID_WITH_SYNONYM_FIELD_NUMBER: _ClassVar[int]
    SET_SELECTION_CONTROL_FIELD_NUMBER: _ClassVar[int]
    COMPOSITE_CONSTRUCT_FIELD_NUMBER: _ClassVar[int]
    SET_LOOP_CONTROL_FIELD_NUMBER: _ClassVar[int]
    SET_FUNCTION_CONTROL_FIELD_NUMBER: _ClassVar[int]
    ADD_NO_CONTRACTION_DECORATION_FIELD_NUMBER: _ClassVar[int]
    SET_MEMORY_OPERANDS_MASK_FIELD_NUMBER: _ClassVar[int]
    COMPOSITE_EXTRACT_FIELD_NUMBER: _ClassVar[int]
    VECTOR_SHUFFLE_FIELD_NUMBER: _ClassVar[int]
    OUTLINE_FUNCTION_FIELD_NUMBER: _ClassVar[int]
    MERGE_BLOCKS_FIELD_NUMBER: _ClassVar[int]
    ADD_TYPE_VECTOR_FIELD_NUMBER: _ClassVar[int]
    ADD_TYPE_ARRAY_FIELD_NUMBER: _ClassVar[int]
    ADD_TYPE_MATRIX_FIELD_NUMBER: _ClassVar[int]
    ADD_TYPE_STRUCT_FIELD_NUMBER: _ClassVar[int]
    ADD_TYPE_FUNCTION_FIELD_NUMBER: _ClassVar[int]
    ADD_CONSTANT_COMPOSITE_FIELD_NUMBER: _ClassVar[int]
    ADD_GLOBAL_VARIABLE_FIELD_NUMBER: _ClassVar[int]
    ADD_GLOBAL_UNDEF_FIELD_NUMBER: _ClassVar[int]
    ADD_FUNCTION_FIELD_NUMBER: _ClassVar[int]
    ADD_DEAD_BLOCK_FIELD_NUMBER: _ClassVar[int]
    ADD_LOCAL_VARIABLE_FIELD_NUMBER: _ClassVar[int]
    LOAD_FIELD_NUMBER: _ClassVar[int]
    STORE_FIELD_NUMBER: _ClassVar[int]
    FUNCTION_CALL_FIELD_NUMBER: _ClassVar[int]
    ACCESS_CHAIN_FIELD_NUMBER: _ClassVar[int]
    EQUATION_INSTRUCTION_FIELD_NUMBER: _ClassVar[int]
    SWAP_COMMUTABLE_OPERANDS_FIELD_NUMBER: _ClassVar[int]
    PERMUTE_FUNCTION_PARAMETERS_FIELD_NUMBER: _ClassVar[int]
    TOGGLE_ACCESS_CHAIN_INSTRUCTION_FIELD_NUMBER: _ClassVar[int]
    ADD_CONSTANT_NULL_FIELD_NUMBER: _ClassVar[int]
    COMPUTE_DATA_SYNONYM_FACT_CLOSURE_FIELD_NUMBER: _ClassVar[int]
    ADJUST_BRANCH_WEIGHTS_FIELD_NUMBER: _ClassVar[int]
    PUSH_ID_THROUGH_VARIABLE_FIELD_NUMBER: _ClassVar[int]
    ADD_SPEC_CONSTANT_OP_FIELD_NUMBER: _ClassVar[int]
    REPLACE_LINEAR_ALGEBRA_INSTRUCTION_FIELD_NUMBER: _ClassVar[int]
    SWAP_CONDITIONAL_BRANCH_OPERANDS_FIELD_NUMBER: _ClassVar[int]
    PERMUTE_PHI_OPERANDS_FIELD_NUMBER: _ClassVar[int]
    ADD_PARAMETER_FIELD_NUMBER: _ClassVar[int]
    ADD_COPY_MEMORY_FIELD_NUMBER: _ClassVar[int]
    INVERT_COMPARISON_OPERATOR_FIELD_NUMBER: _ClassVar[int]
    ADD_IMAGE_SAMPLE_UNUSED_COMPONENTS_FIELD_NUMBER: _ClassVar[int]
    REPLACE_PARAMETER_WITH_GLOBAL_FIELD_NUMBER: _ClassVar[int]
    RECORD_SYNONYMOUS_CONSTANTS_FIELD_NUMBER: _ClassVar[int]
    ADD_SYNONYM_FIELD_NUMBER: _ClassVar[int]
    ADD_RELAXED_DECORATION_FIELD_NUMBER: _ClassVar[int]
    REPLACE_PARAMS_WITH_STRUCT_FIELD_NUMBER: _ClassVar[int]
    REPLACE_COPY_OBJECT_WITH_STORE_LOAD_FIELD_NUMBER: _ClassVar[int]
    REPLACE_COPY_MEMORY_WITH_LOAD_STORE_FIELD_NUMBER: _ClassVar[int]
    REPLACE_LOAD_STORE_WITH_COPY_MEMORY_FIELD_NUMBER: _ClassVar[int]
    ADD_LOOP_PREHEADER_FIELD_NUMBER: _ClassVar[int]
    MOVE_INSTRUCTION_DOWN_FIELD_NUMBER: _ClassVar[int]
    MAKE_VECTOR_OPERATION_DYNAMIC_FIELD_NUMBER: _ClassVar[int]
    REPLACE_ADD_SUB_MUL_WITH_CARRYING_EXTENDED_FIELD_NUMBER: _ClassVar[int]
    PROPAGATE_INSTRUCTION_UP_FIELD_NUMBER: _ClassVar[int]
    COMPOSITE_INSERT_FIELD_NUMBER: _ClassVar[int]
    INLINE_FUNCTION_FIELD_NUMBER: _ClassVar[int]
    ADD_OPPHI_SYNONYM_FIELD_NUMBER: _ClassVar[int]
    MUTATE_POINTER_FIELD_NUMBER: _ClassVar[int]
    REPLACE_IRRELEVANT_ID_FIELD_NUMBER: _ClassVar[int]
    REPLACE_OPPHI_ID_FROM_DEAD_PREDECESSOR_FIELD_NUMBER: _ClassVar[int]
    REPLACE_OPSELECT_WITH_CONDITIONAL_BRANCH_FIELD_NUMBER: _ClassVar[int]
    DUPLICATE_REGION_WITH_SELECTION_FIELD_NUMBER: _ClassVar[int]
    FLATTEN_CONDITIONAL_BRANCH_FIELD_NUMBER: _ClassVar[int]
    ADD_BIT_INSTRUCTION_SYNONYM_FIELD_NUMBER: _ClassVar[int]
    ADD_LOOP_TO_CREATE_INT_CONSTANT_SYNONYM_FIELD_NUMBER: _ClassVar[int]
    WRAP_REGION_IN_SELECTION_FIELD_NUMBER: _ClassVar[int]
    ADD_EARLY_TERMINATOR_WRAPPER_FIELD_NUMBER: _ClassVar[int]
    PROPAGATE_INSTRUCTION_DOWN_FIELD_NUMBER: _ClassVar[int]
    REPLACE_BRANCH_FROM_DEAD_BLOCK_WITH_EXIT_FIELD_NUMBER: _ClassVar[int]
    WRAP_EARLY_TERMINATOR_IN_FUNCTION_FIELD_NUMBER: _ClassVar[int]
    MERGE_FUNCTION_RETURNS_FIELD_NUMBER: _ClassVar[int]
    EXPAND_VECTOR_REDUCTION_FIELD_NUMBER: _ClassVar[int]
    SWAP_FUNCTION_VARIABLES_FIELD_NUMBER: _ClassVar[int]
    SWAP_TWO_FUNCTIONS_FIELD_NUMBER: _ClassVar[int]
    WRAP_VECTOR_SYNONYM_FIELD_NUMBER: _ClassVar[int]
    move_block_down: TransformationMoveBlockDown
    split_block: TransformationSplitBlock
    add_constant_boolean: TransformationAddConstantBoolean
    add_constant_scalar: TransformationAddConstantScalar
    add_type_boolean: TransformationAddTypeBoolean
    add_type_float: TransformationAddTypeFloat
    add_type_int: TransformationAddTypeInt
    add_dead_break: TransformationAddDeadBreak
    replace_boolean_constant_with_constant_binary: TransformationReplaceBooleanConstantWithConstantBinary
    add_type_pointer: TransformationAddTypePointer
    replace_constant_with_uniform: TransformationReplaceConstantWithUniform
    add_dead_continue: TransformationAddDeadContinue
    replace_id_with_synonym: TransformationReplaceIdWithSynonym
    set_selection_control: TransformationSetSelectionControl
    composite_construct: TransformationCompositeConstruct
    set_loop_control: TransformationSetLoopControl
    set_function_control: TransformationSetFunctionControl
    add_no_contraction_decoration: TransformationAddNoContractionDecoration
    set_memory_operands_mask: TransformationSetMemoryOperandsMask
    composite_extract: TransformationCompositeExtract
    vector_shuffle: TransformationVectorShuffle
    outline_function: TransformationOutlineFunction
    merge_blocks: TransformationMergeBlocks
    add_type_vector: TransformationAddTypeVector
    add_type_array: TransformationAddTypeArray
    add_type_matrix: TransformationAddTypeMatrix
    add_type_struct: TransformationAddTypeStruct
    add_type_function: TransformationAddTypeFunction
    add_constant_composite: TransformationAddConstantComposite
    add_global_variable: TransformationAddGlobalVariable
    add_global_undef: TransformationAddGlobalUndef
    add_function: TransformationAddFunction
    add_dead_block: TransformationAddDeadBlock
    add_local_variable: TransformationAddLocalVariable
    load: TransformationLoad
    store: TransformationStore
    function_call: TransformationFunctionCall
    access_chain: TransformationAccessChain
    equation_instruction: TransformationEquationInstruction
    swap_commutable_operands: TransformationSwapCommutableOperands
    permute_function_parameters: TransformationPermuteFunctionParameters
    toggle_access_chain_instruction: TransformationToggleAccessChainInstruction
    add_constant_null: TransformationAddConstantNull
    compute_data_synonym_fact_closure: TransformationComputeDataSynonymFactClosure
    adjust_branch_weights: TransformationAdjustBranchWeights
    push_id_through_variable: TransformationPushIdThroughVariable
    add_spec_constant_op: TransformationAddSpecConstantOp
    replace_linear_algebra_instruction: TransformationReplaceLinearAlgebraInstruction
    swap_conditional_branch_operands: TransformationSwapConditionalBranchOperands
    permute_phi_operands: TransformationPermutePhiOperands
    add_parameter: TransformationAddParameter
    add_copy_memory: TransformationAddCopyMemory
    invert_comparison_operator: TransformationInvertComparisonOperator
    add_image_sample_unused_components: TransformationAddImageSampleUnusedComponents
    replace_parameter_with_global: TransformationReplaceParameterWithGlobal
    record_synonymous_constants: TransformationRecordSynonymousConstants
    add_synonym: TransformationAddSynonym
    add_relaxed_decoration: TransformationAddRelaxedDecoration
    replace_params_with_struct: TransformationReplaceParamsWithStruct
    replace_copy_object_with_store_load: TransformationReplaceCopyObjectWithStoreLoad
    replace_copy_memory_with_load_store: TransformationReplaceCopyMemoryWithLoadStore
    replace_load_store_with_copy_memory: TransformationReplaceLoadStoreWithCopyMemory
    add_loop_preheader: TransformationAddLoopPreheader
    move_instruction_down: TransformationMoveInstructionDown
    make_vector_operation_dynamic: TransformationMakeVectorOperationDynamic
    replace_add_sub_mul_with_carrying_extended: TransformationReplaceAddSubMulWithCarryingExtended
    propagate_instruction_up: TransformationPropagateInstructionUp
    composite_insert: TransformationCompositeInsert
    inline_function: TransformationInlineFunction
    add_opphi_synonym: TransformationAddOpPhiSynonym
    mutate_pointer: TransformationMutatePointer
    replace_irrelevant_id: TransformationReplaceIrrelevantId
    replace_opphi_id_from_dead_predecessor: TransformationReplaceOpPhiIdFromDeadPredecessor
    replace_opselect_with_conditional_branch: TransformationReplaceOpSelectWithConditionalBranch
    duplicate_region_with_selection: TransformationDuplicateRegionWithSelection
    flatten_conditional_branch: TransformationFlattenConditionalBranch
    add_bit_instruction_synonym: TransformationAddBitInstructionSynonym
    add_loop_to_create_int_constant_synonym: TransformationAddLoopToCreateIntConstantSynonym
    wrap_region_in_selection: TransformationWrapRegionInSelection
    add_early_terminator_wrapper: TransformationAddEarlyTerminatorWrapper
    propagate_instruction_down: TransformationPropagateInstructionDown
    replace_branch_from_dead_block_with_exit: TransformationReplaceBranchFromDeadBlockWithExit
    wrap_early_terminator_in_function: TransformationWrapEarlyTerminatorInFunction
    merge_function_returns: TransformationMergeFunctionReturns
    expand_vector_reduction: TransformationExpandVectorReduction
    swap_function_variables: TransformationSwapFunctionVariables
    swap_two_functions: TransformationSwapTwoFunctions
    wrap_vector_synonym: TransformationWrapVectorSynonym
    def __init__(self, move_block_down: _Optional[_Union[TransformationMoveBlockDown, _Mapping]] = ..., split_block: _Optional[_Union[TransformationSplitBlock, _Mapping]] = ..., add_constant_boolean: _Optional[_Union[TransformationAddConstantBoolean, _Mapping]] = ..., add_constant_scalar: _Optional[_Union[TransformationAddConstantScalar, _Mapping]] = ..., add_type_boolean: _Optional[_Union[TransformationAddTypeBoolean, _Mapping]] = ..., add_type_float: _Optional[_Union[TransformationAddTypeFloat, _Mapping]] = ..., add_type_int: _Optional[_Union[TransformationAddTypeInt, _Mapping]] = ..., add_dead_break: _Optional[_Union[TransformationAddDeadBreak, _Mapping]] = ..., replace_boolean_constant_with_constant_binary: _Optional[_Union[TransformationReplaceBooleanConstantWithConstantBinary, _Mapping]] = ..., add_type_pointer: _Optional[_Union[TransformationAddTypePointer, _Mapping]] = ..., replace_constant_with_uniform: _Optional[_Union[TransformationReplaceConstantWithUniform, _Mapping]] = ..., add_dead_continue: _Optional[_Union[TransformationAddDeadContinue, _Mapping]] = ..., replace_id_with_synonym: _Optional[_Union[TransformationReplaceIdWithSynonym, _Mapping]] = ..., set_selection_control: _Optional[_Union[TransformationSetSelectionControl, _Mapping]] = ..., composite_construct: _Optional[_Union[TransformationCompositeConstruct, _Mapping]] = ..., set_loop_control: _Optional[_Union[TransformationSetLoopControl, _Mapping]] = ..., set_function_control: _Optional[_Union[TransformationSetFunctionControl, _Mapping]] = ..., add_no_contraction_decoration: _Optional[_Union[TransformationAddNoContractionDecoration, _Mapping]] = ..., set_memory_operands_mask: _Optional[_Union[TransformationSetMemoryOperandsMask, _Mapping]] = ..., composite_extract: _Optional[_Union[TransformationCompositeExtract, _Mapping]] = ..., vector_shuffle: _Optional[_Union[TransformationVectorShuffle, _Mapping]] = ..., outline_function: _Optional[_Union[TransformationOutlineFunction, _Mapping]] = ..., merge_blocks: _Optional[_Union[TransformationMergeBlocks, _Mapping]] = ..., add_type_vector: _Optional[_Union[TransformationAddTypeVector, _Mapping]] = ..., add_type_array: _Optional[_Union[TransformationAddTypeArray, _Mapping]] = ..., add_type_matrix: _Optional[_Union[TransformationAddTypeMatrix, _Mapping]] = ..., add_type_struct: _Optional[_Union[TransformationAddTypeStruct, _Mapping]] = ..., add_type_function: _Optional[_Union[TransformationAddTypeFunction, _Mapping]] = ..., add_constant_composite: _Optional[_Union[TransformationAddConstantComposite, _Mapping]] = ..., add_global_variable: _Optional[_Union[TransformationAddGlobalVariable, _Mapping]] = ..., add_global_undef: _Optional[_Union[TransformationAddGlobalUndef, _Mapping]] = ..., add_function: _Optional[_Union[TransformationAddFunction, _Mapping]] = ..., add_dead_block: _Optional[_Union[TransformationAddDeadBlock, _Mapping]] = ..., add_local_variable: _Optional[_Union[TransformationAddLocalVariable, _Mapping]] = ..., load: _Optional[_Union[TransformationLoad, _Mapping]] = ..., store: _Optional[_Union[TransformationStore, _Mapping]] = ..., function_call: _Optional[_Union[TransformationFunctionCall, _Mapping]] = ..., access_chain: _Optional[_Union[TransformationAccessChain, _Mapping]] = ..., equation_instruction: _Optional[_Union[TransformationEquationInstruction, _Mapping]] = ..., swap_commutable_operands: _Optional[_Union[TransformationSwapCommutableOperands, _Mapping]] = ..., permute_function_parameters: _Optional[_Union[TransformationPermuteFunctionParameters, _Mapping]] = ..., toggle_access_chain_instruction: _Optional[_Union[TransformationToggleAccessChainInstruction, _Mapping]] = ..., add_constant_null: _Optional[_Union[TransformationAddConstantNull, _Mapping]] = ..., compute_data_synonym_fact_closure: _Optional[_Union[TransformationComputeDataSynonymFactClosure, _Mapping]] = ..., adjust_branch_weights: _Optional[_Union[TransformationAdjustBranchWeights, _Mapping]] = ..., push_id_through_variable: _Optional[_Union[TransformationPushIdThroughVariable, _Mapping]] = ..., add_spec_constant_op: _Optional[_Union[TransformationAddSpecConstantOp, _Mapping]] = ..., replace_linear_algebra_instruction: _Optional[_Union[TransformationReplaceLinearAlgebraInstruction, _Mapping]] = ..., swap_conditional_branch_operands: _Optional[_Union[TransformationSwapConditionalBranchOperands, _Mapping]] = ..., permute_phi_operands: _Optional[_Union[TransformationPermutePhiOperands, _Mapping]] = ..., add_parameter: _Optional[_Union[TransformationAddParameter, _Mapping]] = ..., add_copy_memory: _Optional[_Union[TransformationAddCopyMemory, _Mapping]] = ..., invert_comparison_operator: _Optional[_Union[TransformationInvertComparisonOperator, _Mapping]] = ..., add_image_sample_unused_components: _Optional[_Union[TransformationAddImageSampleUnusedComponents, _Mapping]] = ..., replace_parameter_with_global: _Optional[_Union[TransformationReplaceParameterWithGlobal, _Mapping]] = ..., record_synonymous_constants: _Optional[_Union[TransformationRecordSynonymousConstants, _Mapping]] = ..., add_synonym: _Optional[_Union[TransformationAddSynonym, _Mapping]] = ..., add_relaxed_decoration: _Optional[_Union[TransformationAddRelaxedDecoration, _Mapping]] = ..., replace_params_with_struct: _Optional[_Union[TransformationReplaceParamsWithStruct, _Mapping]] = ..., replace_copy_object_with_store_load: _Optional[_Union[TransformationReplaceCopyObjectWithStoreLoad, _Mapping]] = ..., replace_copy_memory_with_load_store: _Optional[_Union[TransformationReplaceCopyMemoryWithLoadStore, _Mapping]] = ..., replace_load_store_with_copy_memory: _Optional[_Union[TransformationReplaceLoadStoreWithCopyMemory, _Mapping]] = ..., add_loop_preheader: _Optional[_Union[TransformationAddLoopPreheader, _Mapping]] = ..., move_instruction_down: _Optional[_Union[TransformationMoveInstructionDown, _Mapping]] = ..., make_vector_operation_dynamic: _Optional[_Union[TransformationMakeVectorOperationDynamic, _Mapping]] = ..., replace_add_sub_mul_with_carrying_extended: _Optional[_Union[TransformationReplaceAddSubMulWithCarryingExtended, _Mapping]] = ..., propagate_instruction_up: _Optional[_Union[TransformationPropagateInstructionUp, _Mapping]] = ..., composite_insert: _Optional[_Union[TransformationCompositeInsert, _Mapping]] = ..., inline_function: _Optional[_Union[TransformationInlineFunction, _Mapping]] = ..., add_opphi_synonym: _Optional[_Union[TransformationAddOpPhiSynonym, _Mapping]] = ..., mutate_pointer: _Optional[_Union[TransformationMutatePointer, _Mapping]] = ..., replace_irrelevant_id: _Optional[_Union[TransformationReplaceIrrelevantId, _Mapping]] = ..., replace_opphi_id_from_dead_predecessor: _Optional[_Union[TransformationReplaceOpPhiIdFromDeadPredecessor, _Mapping]] = ..., replace_opselect_with_conditional_branch: _Optional[_Union[TransformationReplaceOpSelectWithConditionalBranch, _Mapping]] = ..., duplicate_region_with_selection: _Optional[_Union[TransformationDuplicateRegionWithSelection, _Mapping]] = ..., flatten_conditional_branch: _Optional[_Union[TransformationFlattenConditionalBranch, _Mapping]] = ..., add_bit_instruction_synonym: _Optional[_Union[TransformationAddBitInstructionSynonym, _Mapping]] = ..., add_loop_to_create_int_constant_synonym: _Optional[_Union[TransformationAddLoopToCreateIntConstantSynonym, _Mapping]] = ..., wrap_region_in_selection: _Optional[_Union[TransformationWrapRegionInSelection, _Mapping]] = ..., add_early_terminator_wrapper: _Optional[_Union[TransformationAddEarlyTerminatorWrapper, _Mapping]] = ..., propagate_instruction_down: _Optional[_Union[TransformationPropagateInstructionDown, _Mapping]] = ..., replace_branch_from_dead_block_with_exit: _Optional[_Union[TransformationReplaceBranchFromDeadBlockWithExit, _Mapping]] = ..., wrap_early_terminator_in_function: _Optional[_Union[TransformationWrapEarlyTerminatorInFunction, _Mapping]] = ..., merge_function_returns: _Optional[_Union[TransformationMergeFunctionReturns, _Mapping]] = ..., expand_vector_reduction: _Optional[_Union[TransformationExpandVectorReduction, _Mapping]] = ..., swap_function_variables: _Optional[_Union[TransformationSwapFunctionVariables, _Mapping]] = ..., swap_two_functions: _Optional[_Union[TransformationSwapTwoFunctions, _Mapping]] = ..., wrap_vector_synonym: _Optional[_Union[TransformationWrapVectorSynonym, _Mapping]] = ...) -> None: ...

class TransformationAccessChain(_message.Message):
    __slots__ = ("fresh_id", "pointer_id", "index_id", "instruction_to_insert_before", "fresh_ids_for_clamping")
    FRESH_ID_FIELD_NUMBER: _ClassVar[int]
    POINTER_ID_FIELD_NUMBER: _ClassVar[int]
    INDEX_ID_FIELD_NUMBER: _ClassVar[int]
    INSTRUCTION_TO_INSERT_BEFORE_FIELD_NUMBER: _ClassVar[int]
    FRESH_IDS_FOR_CLAMPING_FIELD_NUMBER: _ClassVar[int]
    fresh_id: int
    pointer_id: int
    index_id: _containers.RepeatedScalarFieldContainer[int]
    instruction_to_insert_before: InstructionDescriptor
    fresh_ids_for_clamping: _containers.RepeatedCompositeFieldContainer[UInt32Pair]
    def __init__(self, fresh_id: _Optional[int] = ..., pointer_id: _Optional[int] = ..., index_id: _Optional[_Iterable[int]] = ..., instruction_to_insert_before: _Optional[_Union[InstructionDescriptor, _Mapping]] = ..., fresh_ids_for_clamping: _Optional[_Iterable[_Union[UInt32Pair, _Mapping]]] = ...) -> None: ...

class TransformationAddBitInstructionSynonym(_message.Message):
    __slots__ = ("instruction_result_id", "fresh_ids")
    INSTRUCTION_RESULT_ID_FIELD_NUMBER: _ClassVar[int]
    FRESH_IDS_FIELD_NUMBER: _ClassVar[int]
    instruction_result_id: int
    fresh_ids: _containers.RepeatedScalarFieldContainer[int]
    def __init__(self, instruction_result_id: _Optional[int] = ..., fresh_ids: _Optional[_Iterable[int]] = ...) -> None: ...

class TransformationAddConstantBoolean(_message.Message):
    __slots__ = ("fresh_id", "is_true", "is_irrelevant")
    FRESH_ID_FIELD_NUMBER: _ClassVar[int]
    IS_TRUE_FIELD_NUMBER: _ClassVar[int]
    IS_IRRELEVANT_FIELD_NUMBER: _ClassVar[int]
    fresh_id: int
    is_true: bool
    is_irrelevant: bool
    def __init__(self, fresh_id: _Optional[int] = ..., is_true: bool = ..., is_irrelevant: bool = ...) -> None: ...

class TransformationAddConstantComposite(_message.Message):
    __slots__ = ("fresh_id", "type_id", "constituent_id", "is_irrelevant")
    FRESH_ID_FIELD_NUMBER: _ClassVar[int]
    TYPE_ID_FIELD_NUMBER: _ClassVar[int]
    CONSTITUENT_ID_FIELD_NUMBER: _ClassVar[int]
    IS_IRRELEVANT_FIELD_NUMBER: _ClassVar[int]
    fresh_id: int
    type_id: int
    constituent_id: _containers.RepeatedScalarFieldContainer[int]
    is_irrelevant: bool
    def __init__(self, fresh_id: _Optional[int] = ..., type_id: _Optional[int] = ..., constituent_id: _Optional[_Iterable[int]] = ..., is_irrelevant: bool = ...) -> None: ...

class TransformationAddConstantNull(_message.Message):
    __slots__ = ("fresh_id", "type_id")
    FRESH_ID_FIELD_NUMBER: _ClassVar[int]
    TYPE_ID_FIELD_NUMBER: _ClassVar[int]
    fresh_id: int
    type_id: int
    def __init__(self, fresh_id: _Optional[int] = ..., type_id: _Optional[int] = ...) -> None: ...

class TransformationAddConstantScalar(_message.Message):
    __slots__ = ("fresh_id", "type_id", "word", "is_irrelevant")
    FRESH_ID_FIELD_NUMBER: _ClassVar[int]
    TYPE_ID_FIELD_NUMBER: _ClassVar[int]
    WORD_FIELD_NUMBER: _ClassVar[int]
    IS_IRRELEVANT_FIELD_NUMBER: _ClassVar[int]
    fresh_id: int
    type_id: int
    word: _containers.RepeatedScalarFieldContainer[int]
    is_irrelevant: bool
    def __init__(self, fresh_id: _Optional[int] = ..., type_id: _Optional[int] = ..., word: _Optional[_Iterable[int]] = ..., is_irrelevant: bool = ...) -> None: ...

class TransformationAddCopyMemory(_message.Message):
    __slots__ = ("instruction_descriptor", "fresh_id", "source_id", "storage_class", "initializer_id")
    INSTRUCTION_DESCRIPTOR_FIELD_NUMBER: _ClassVar[int]
    FRESH_ID_FIELD_NUMBER: _ClassVar[int]
    SOURCE_ID_FIELD_NUMBER: _ClassVar[int]
    STORAGE_CLASS_FIELD_NUMBER: _ClassVar[int]
    INITIALIZER_ID_FIELD_NUMBER: _ClassVar[int]
    instruction_descriptor: InstructionDescriptor
    fresh_id: int
    source_id: int
    storage_class: int
    initializer_id: int
    def __init__(self, instruction_descriptor: _Optional[_Union[InstructionDescriptor, _Mapping]] = ..., fresh_id: _Optional[int] = ..., source_id: _Optional[int] = ..., storage_class: _Optional[int] = ..., initializer_id: _Optional[int] = ...) -> None: ...

class TransformationAddDeadBlock(_message.Message):
    __slots__ = ("fresh_id", "existing_block", "condition_value")
    FRESH_ID_FIELD_NUMBER: _ClassVar[int]
    EXISTING_BLOCK_FIELD_NUMBER: _ClassVar[int]
    CONDITION_VALUE_FIELD_NUMBER: _ClassVar[int]
    fresh_id: int
    existing_block: int
    condition_value: bool
    def __init__(self, fresh_id: _Optional[int] = ..., existing_block: _Optional[int] = ..., condition_value: bool = ...) -> None: ...

class TransformationAddDeadBreak(_message.Message):
    __slots__ = ("from_block", "to_block", "break_condition_value", "phi_id")
    FROM_BLOCK_FIELD_NUMBER: _ClassVar[int]
    TO_BLOCK_FIELD_NUMBER: _ClassVar[int]
    BREAK_CONDITION_VALUE_FIELD_NUMBER: _ClassVar[int]
    PHI_ID_FIELD_NUMBER: _ClassVar[int]
    from_block: int
    to_block: int
    break_condition_value: bool
    phi_id: _containers.RepeatedScalarFieldContainer[int]
    def __init__(self, from_block: _Optional[int] = ..., to_block: _Optional[int] = ..., break_condition_value: bool = ..., phi_id: _Optional[_Iterable[int]] = ...) -> None: ...

class TransformationAddDeadContinue(_message.Message):
    __slots__ = ("from_block", "continue_condition_value", "phi_id")
    FROM_BLOCK_FIELD_NUMBER: _ClassVar[int]
    CONTINUE_CONDITION_VALUE_FIELD_NUMBER: _ClassVar[int]
    PHI_ID_FIELD_NUMBER: _ClassVar[int]
    from_block: int
    continue_condition_value: bool
    phi_id: _containers.RepeatedScalarFieldContainer[int]
    def __init__(self, from_block: _Optional[int] = ..., continue_condition_value: bool = ..., phi_id: _Optional[_Iterable[int]] = ...) -> None: ...

class TransformationAddEarlyTerminatorWrapper(_message.Message):
    __slots__ = ("function_fresh_id", "label_fresh_id", "opcode")
    FUNCTION_FRESH_ID_FIELD_NUMBER: _ClassVar[int]
    LABEL_FRESH_ID_FIELD_NUMBER: _ClassVar[int]
    OPCODE_FIELD_NUMBER: _ClassVar[int]
    function_fresh_id: int
    label_fresh_id: int
    opcode: int
    def __init__(self, function_fresh_id: _Optional[int] = ..., label_fresh_id: _Optional[int] = ..., opcode: _Optional[int] = ...) -> None: ...

class TransformationAddFunction(_message.Message):
    __slots__ = ("instruction", "is_livesafe", "loop_limiter_variable_id", "loop_limit_constant_id", "loop_limiter_info", "kill_unreachable_return_value_id", "access_chain_clamping_info")
    INSTRUCTION_FIELD_NUMBER: _ClassVar[int]
    IS_LIVESAFE_FIELD_NUMBER: _ClassVar[int]
    LOOP_LIMITER_VARIABLE_ID_FIELD_NUMBER: _ClassVar[int]
    LOOP_LIMIT_CONSTANT_ID_FIELD_NUMBER: _ClassVar[int]
    LOOP_LIMITER_INFO_FIELD_NUMBER: _ClassVar[int]
    KILL_UNREACHABLE_RETURN_VALUE_ID_FIELD_NUMBER: _ClassVar[int]
    ACCESS_CHAIN_CLAMPING_INFO_FIELD_NUMBER: _ClassVar[int]
    instruction: _containers.RepeatedCompositeFieldContainer[Instruction]
    is_livesafe: bool
    loop_limiter_variable_id: int
    loop_limit_constant_id: int
    loop_limiter_info: _containers.RepeatedCompositeFieldContainer[LoopLimiterInfo]
    kill_unreachable_return_value_id: int
    access_chain_clamping_info: _containers.RepeatedCompositeFieldContainer[AccessChainClampingInfo]
    def __init__(self, instruction: _Optional[_Iterable[_Union[Instruction, _Mapping]]] = ..., is_livesafe: bool = ..., loop_limiter_variable_id: _Optional[int] = ..., loop_limit_constant_id: _Optional[int] = ..., loop_limiter_info: _Optional[_Iterable[_Union[LoopLimiterInfo, _Mapping]]] = ..., kill_unreachable_return_value_id: _Optional[int] = ..., access_chain_clamping_info: _Optional[_Iterable[_Union[AccessChainClampingInfo, _Mapping]]] = ...) -> None: ...

class TransformationAddGlobalUndef(_message.Message):
    __slots__ = ("fresh_id", "type_id")
    FRESH_ID_FIELD_NUMBER: _ClassVar[int]
    TYPE_ID_FIELD_NUMBER: _ClassVar[int]
    fresh_id: int
    type_id: int
    def __init__(self, fresh_id: _Optional[int] = ..., type_id: _Optional[int] = ...) -> None: ...

class TransformationAddGlobalVariable(_message.Message):
    __slots__ = ("fresh_id", "type_id", "storage_class", "initializer_id", "value_is_irrelevant")
    FRESH_ID_FIELD_NUMBER: _ClassVar[int]
    TYPE_ID_FIELD_NUMBER: _ClassVar[int]
    STORAGE_CLASS_FIELD_NUMBER: _ClassVar[int]
    INITIALIZER_ID_FIELD_NUMBER: _ClassVar[int]
    VALUE_IS_IRRELEVANT_FIELD_NUMBER: _ClassVar[int]
    fresh_id: int
    type_id: int
    storage_class: int
    initializer_id: int
    value_is_irrelevant: bool
    def __init__(self, fresh_id: _Optional[int] = ..., type_id: _Optional[int] = ..., storage_class: _Optional[int] = ..., initializer_id: _Optional[int] = ..., value_is_irrelevant: bool = ...) -> None: ...

class TransformationAddImageSampleUnusedComponents(_message.Message):
    __slots__ = ("coordinate_with_unused_components_id", "instruction_descriptor")
    COORDINATE_WITH_UNUSED_COMPONENTS_ID_FIELD_NUMBER: _ClassVar[int]
    INSTRUCTION_DESCRIPTOR_FIELD_NUMBER: _ClassVar[int]
    coordinate_with_unused_components_id: int
    instruction_descriptor: InstructionDescriptor
    def __init__(self, coordinate_with_unused_components_id: _Optional[int] = ..., instruction_descriptor: _Optional[_Union[InstructionDescriptor, _Mapping]] = ...) -> None: ...

class TransformationAddLocalVariable(_message.Message):
    __slots__ = ("fresh_id", "type_id", "function_id", "initializer_id", "value_is_irrelevant")
    FRESH_ID_FIELD_NUMBER: _ClassVar[int]
    TYPE_ID_FIELD_NUMBER: _ClassVar[int]
    FUNCTION_ID_FIELD_NUMBER: _ClassVar[int]
    INITIALIZER_ID_FIELD_NUMBER: _ClassVar[int]
    VALUE_IS_IRRELEVANT_FIELD_NUMBER: _ClassVar[int]
    fresh_id: int
    type_id: int
    function_id: int
    initializer_id: int
    value_is_irrelevant: bool
    def __init__(self, fresh_id: _Optional[int] = ..., type_id: _Optional[int] = ..., function_id: _Optional[int] = ..., initializer_id: _Optional[int] = ..., value_is_irrelevant: bool = ...) -> None: ...

class TransformationAddLoopPreheader(_message.Message):
    __slots__ = ("loop_header_block", "fresh_id", "phi_id")
    LOOP_HEADER_BLOCK_FIELD_NUMBER: _ClassVar[int]
    FRESH_ID_FIELD_NUMBER: _ClassVar[int]
    PHI_ID_FIELD_NUMBER: _ClassVar[int]
    loop_header_block: int
    fresh_id: int
    phi_id: _containers.RepeatedScalarFieldContainer[int]
    def __init__(self, loop_header_block: _Optional[int] = ..., fresh_id: _Optional[int] = ..., phi_id: _Optional[_Iterable[int]] = ...) -> None: ...

class TransformationAddLoopToCreateIntConstantSynonym(_message.Message):
    __slots__ = ("constant_id", "initial_val_id", "step_val_id", "num_iterations_id", "block_after_loop_id", "syn_id", "loop_id", "ctr_id", "temp_id", "eventual_syn_id", "incremented_ctr_id", "cond_id", "additional_block_id")
    CONSTANT_ID_FIELD_NUMBER: _ClassVar[int]
    INITIAL_VAL_ID_FIELD_NUMBER: _ClassVar[int]
    STEP_VAL_ID_FIELD_NUMBER: _ClassVar[int]
    NUM_ITERATIONS_ID_FIELD_NUMBER: _ClassVar[int]
    BLOCK_AFTER_LOOP_ID_FIELD_NUMBER: _ClassVar[int]
    SYN_ID_FIELD_NUMBER: _ClassVar[int]
    LOOP_ID_FIELD_NUMBER: _ClassVar[int]
    CTR_ID_FIELD_NUMBER: _ClassVar[int]
    TEMP_ID_FIELD_NUMBER: _ClassVar[int]
    EVENTUAL_SYN_ID_FIELD_NUMBER: _ClassVar[int]
    INCREMENTED_CTR_ID_FIELD_NUMBER: _ClassVar[int]
    COND_ID_FIELD_NUMBER: _ClassVar[int]
    ADDITIONAL_BLOCK_ID_FIELD_NUMBER: _ClassVar[int]
    constant_id: int
    initial_val_id: int
    step_val_id: int
    num_iterations_id: int
    block_after_loop_id: int
    syn_id: int
    loop_id: int
    ctr_id: int
    temp_id: int
    eventual_syn_id: int
    incremented_ctr_id: int
    cond_id: int
    additional_block_id: int
    def __init__(self, constant_id: _Optional[int] = ..., initial_val_id: _Optional[int] = ..., step_val_id: _Optional[int] = ..., num_iterations_id: _Optional[int] = ..., block_after_loop_id: _Optional[int] = ..., syn_id: _Optional[int] = ..., loop_id: _Optional[int] = ..., ctr_id: _Optional[int] = ..., temp_id: _Optional[int] = ..., eventual_syn_id: _Optional[int] = ..., incremented_ctr_id: _Optional[int] = ..., cond_id: _Optional[int] = ..., additional_block_id: _Optional[int] = ...) -> None: ...

class TransformationAddNoContractionDecoration(_message.Message):
    __slots__ = ("result_id",)
    RESULT_ID_FIELD_NUMBER: _ClassVar[int]
    result_id: int
    def __init__(self, result_id: _Optional[int] = ...) -> None: ...

class TransformationAddOpPhiSynonym(_message.Message):
    __slots__ = ("block_id", "pred_to_id", "fresh_id")
    BLOCK_ID_FIELD_NUMBER: _ClassVar[int]
    PRED_TO_ID_FIELD_NUMBER: _ClassVar[int]
    FRESH_ID_FIELD_NUMBER: _ClassVar[int]
    block_id: int
    pred_to_id: _containers.RepeatedCompositeFieldContainer[UInt32Pair]
    fresh_id: int
    def __init__(self, block_id: _Optional[int] = ..., pred_to_id: _Optional[_Iterable[_Union[UInt32Pair, _Mapping]]] = ..., fresh_id: _Optional[int] = ...) -> None: ...

class TransformationAddParameter(_message.Message):
    __slots__ = ("function_id", "parameter_fresh_id", "parameter_type_id", "call_parameter_ids", "function_type_fresh_id")
    FUNCTION_ID_FIELD_NUMBER: _ClassVar[int]
    PARAMETER_FRESH_ID_FIELD_NUMBER: _ClassVar[int]
    PARAMETER_TYPE_ID_FIELD_NUMBER: _ClassVar[int]
    CALL_PARAMETER_IDS_FIELD_NUMBER: _ClassVar[int]
    FUNCTION_TYPE_FRESH_ID_FIELD_NUMBER: _ClassVar[int]
    function_id: int
    parameter_fresh_id: int
    parameter_type_id: int
    call_parameter_ids: _containers.RepeatedCompositeFieldContainer[UInt32Pair]
    function_type_fresh_id: int
    def __init__(self, function_id: _Optional[int] = ..., parameter_fresh_id: _Optional[int] = ..., parameter_type_id: _Optional[int] = ..., call_parameter_ids: _Optional[_Iterable[_Union[UInt32Pair, _Mapping]]] = ..., function_type_fresh_id: _Optional[int] = ...) -> None: ...

class TransformationAddRelaxedDecoration(_message.Message):
    __slots__ = ("result_id",)
    RESULT_ID_FIELD_NUMBER: _ClassVar[int]
    result_id: int
    def __init__(self, result_id: _Optional[int] = ...) -> None: ...

class TransformationAddSpecConstantOp(_message.Message):
    __slots__ = ("fresh_id", "type_id", "opcode", "operand")
    FRESH_ID_FIELD_NUMBER: _ClassVar[int]
    TYPE_ID_FIELD_NUMBER: _ClassVar[int]
    OPCODE_FIELD_NUMBER: _ClassVar[int]
    OPERAND_FIELD_NUMBER: _ClassVar[int]
    fresh_id: int
    type_id: int
    opcode: int
    operand: _containers.RepeatedCompositeFieldContainer[InstructionOperand]
    def __init__(self, fresh_id: _Optional[int] = ..., type_id: _Optional[int] = ..., opcode: _Optional[int] = ..., operand: _Optional[_Iterable[_Union[InstructionOperand, _Mapping]]] = ...) -> None: ...

class TransformationAddSynonym(_message.Message):
    __slots__ = ("result_id", "synonym_type", "synonym_fresh_id", "insert_before")
    class SynonymType(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
        __slots__ = ()
        ADD_ZERO: _ClassVar[TransformationAddSynonym.SynonymType]
        SUB_ZERO: _ClassVar[TransformationAddSynonym.SynonymType]
        MUL_ONE: _ClassVar[TransformationAddSynonym.SynonymType]
        COPY_OBJECT: _ClassVar[TransformationAddSynonym.SynonymType]
        LOGICAL_OR: _ClassVar[TransformationAddSynonym.SynonymType]
        LOGICAL_AND: _ClassVar[TransformationAddSynonym.SynonymType]
        BITWISE_OR: _ClassVar[TransformationAddSynonym.SynonymType]
        BITWISE_XOR: _ClassVar[TransformationAddSynonym.SynonymType]
    ADD_ZERO: TransformationAddSynonym.SynonymType
    SUB_ZERO: TransformationAddSynonym.SynonymType
    MUL_ONE: TransformationAddSynonym.SynonymType
    COPY_OBJECT: TransformationAddSynonym.SynonymType
    LOGICAL_OR: TransformationAddSynonym.SynonymType
    LOGICAL_AND: TransformationAddSynonym.SynonymType
    BITWISE_OR: TransformationAddSynonym.SynonymType
    BITWISE_XOR: TransformationAddSynonym.SynonymType
    RESULT_ID_FIELD_NUMBER: _ClassVar[int]
    SYNONYM_TYPE_FIELD_NUMBER: _ClassVar[int]
    SYNONYM_FRESH_ID_FIELD_NUMBER: _ClassVar[int]
    INSERT_BEFORE_FIELD_NUMBER: _ClassVar[int]
    result_id: int
    synonym_type: TransformationAddSynonym.SynonymType
    synonym_fresh_id: int
    insert_before: InstructionDescriptor
    def __init__(self, result_id: _Optional[int] = ..., synonym_type: _Optional[_Union[TransformationAddSynonym.SynonymType, str]] = ..., synonym_fresh_id: _Optional[int] = ..., insert_before: _Optional[_Union[InstructionDescriptor, _Mapping]] = ...) -> None: ...

class TransformationAddTypeArray(_message.Message):
    __slots__ = ("fresh_id", "element_type_id", "size_id")
    FRESH_ID_FIELD_NUMBER: _ClassVar[int]
    ELEMENT_TYPE_ID_FIELD_NUMBER: _ClassVar[int]
    SIZE_ID_FIELD_NUMBER: _ClassVar[int]
    fresh_id: int
    element_type_id: int
    size_id: int
    def __init__(self, fresh_id: _Optional[int] = ..., element_type_id: _Optional[int] = ..., size_id: _Optional[int] = ...) -> None: ...

class TransformationAddTypeBoolean(_message.Message):
    __slots__ = ("fresh_id",)
    FRESH_ID_FIELD_NUMBER: _ClassVar[int]
    fresh_id: int
    def __init__(self, fresh_id: _Optional[int] = ...) -> None: ...

class TransformationAddTypeFloat(_message.Message):
    __slots__ = ("fresh_id", "width")
    FRESH_ID_FIELD_NUMBER: _ClassVar[int]
    WIDTH_FIELD_NUMBER: _ClassVar[int]
    fresh_id: int
    width: int
    def __init__(self, fresh_id: _Optional[int] = ..., width: _Optional[int] = ...) -> None: ...

class TransformationAddTypeFunction(_message.Message):
    __slots__ = ("fresh_id", "return_type_id", "argument_type_id")
    FRESH_ID_FIELD_NUMBER: _ClassVar[int]
    RETURN_TYPE_ID_FIELD_NUMBER: _ClassVar[int]
    ARGUMENT_TYPE_ID_FIELD_NUMBER: _ClassVar[int]
    fresh_id: int
    return_type_id: int
    argument_type_id: _containers.RepeatedScalarFieldContainer[int]
    def __init__(self, fresh_id: _Optional[int] = ..., return_type_id: _Optional[int] = ..., argument_type_id: _Optional[_Iterable[int]] = ...) -> None: ...

class TransformationAddTypeInt(_message.Message):
    __slots__ = ("fresh_id", "width", "is_signed")
    FRESH_ID_FIELD_NUMBER: _ClassVar[int]
    WIDTH_FIELD_NUMBER: _ClassVar[int]
    IS_SIGNED_FIELD_NUMBER: _ClassVar[int]
    fresh_id: int
    width: int
    is_signed: bool
    def __init__(self, fresh_id: _Optional[int] = ..., width: _Optional[int] = ..., is_signed: bool = ...) -> None: ...

class TransformationAddTypeMatrix(_message.Message):
    __slots__ = ("fresh_id", "column_type_id", "column_count")
    FRESH_ID_FIELD_NUMBER: _ClassVar[int]
    COLUMN_TYPE_ID_FIELD_NUMBER: _ClassVar[int]
    COLUMN_COUNT_FIELD_NUMBER: _ClassVar[int]
    fresh_id: int
    column_type_id: int
    column_count: int
    def __init__(self, fresh_id: _Optional[int] = ..., column_type_id: _Optional[int] = ..., column_count: _Optional[int] = ...) -> None: ...

class TransformationAddTypePointer(_message.Message):
    __slots__ = ("fresh_id", "storage_class", "base_type_id")
    FRESH_ID_FIELD_NUMBER: _ClassVar[int]
    STORAGE_CLASS_FIELD_NUMBER: _ClassVar[int]
    BASE_TYPE_ID_FIELD_NUMBER: _ClassVar[int]
    fresh_id: int
    storage_class: int
    base_type_id: int
    def __init__(self, fresh_id: _Optional[int] = ..., storage_class: _Optional[int] = ..., base_type_id: _Optional[int] = ...) -> None: ...

class TransformationAddTypeStruct(_message.Message):
    __slots__ = ("fresh_id", "member_type_id")
    FRESH_ID_FIELD_NUMBER: _ClassVar[int]
    MEMBER_TYPE_ID_FIELD_NUMBER: _ClassVar[int]
    fresh_id: int
    member_type_id: _containers.RepeatedScalarFieldContainer[int]
    def __init__(self, fresh_id: _Optional[int] = ..., member_type_id: _Optional[_Iterable[int]] = ...) -> None: ...

class TransformationAddTypeVector(_message.Message):
    __slots__ = ("fresh_id", "component_type_id", "component_count")
    FRESH_ID_FIELD_NUMBER: _ClassVar[int]
    COMPONENT_TYPE_ID_FIELD_NUMBER: _ClassVar[int]
    COMPONENT_COUNT_FIELD_NUMBER: _ClassVar[int]
    fresh_id: int
    component_type_id: int
    component_count: int
    def __init__(self, fresh_id: _Optional[int] = ..., component_type_id: _Optional[int] = ..., component_count: _Optional[int] = ...) -> None: ...

class TransformationAdjustBranchWeights(_message.Message):
    __slots__ = ("instruction_descriptor", "branch_weights")
    INSTRUCTION_DESCRIPTOR_FIELD_NUMBER: _ClassVar[int]
    BRANCH_WEIGHTS_FIELD_NUMBER: _ClassVar[int]
    instruction_descriptor: InstructionDescriptor
    branch_weights: UInt32Pair
    def __init__(self, instruction_descriptor: _Optional[_Union[InstructionDescriptor, _Mapping]] = ..., branch_weights: _Optional[_Union[UInt32Pair, _Mapping]] = ...) -> None: ...

class TransformationCompositeConstruct(_message.Message):
    __slots__ = ("composite_type_id", "component", "instruction_to_insert_before", "fresh_id")
    COMPOSITE_TYPE_ID_FIELD_NUMBER: _ClassVar[int]
    COMPONENT_FIELD_NUMBER: _ClassVar[int]
    INSTRUCTION_TO_INSERT_BEFORE_FIELD_NUMBER: _ClassVar[int]
    FRESH_ID_FIELD_NUMBER: _ClassVar[int]
    composite_type_id: int
    component: _containers.RepeatedScalarFieldContainer[int]
    instruction_to_insert_before: InstructionDescriptor
    fresh_id: int
    def __init__(self, composite_type_id: _Optional[int] = ..., component: _Optional[_Iterable[int]] = ..., instruction_to_insert_before: _Optional[_Union[InstructionDescriptor, _Mapping]] = ..., fresh_id: _Optional[int] = ...) -> None: ...

class TransformationCompositeExtract(_message.Message):
    __slots__ = ("instruction_to_insert_before", "fresh_id", "composite_id", "index")
    INSTRUCTION_TO_INSERT_BEFORE_FIELD_NUMBER: _ClassVar[int]
    FRESH_ID_FIELD_NUMBER: _ClassVar[int]
    COMPOSITE_ID_FIELD_NUMBER: _ClassVar[int]
    INDEX_FIELD_NUMBER: _ClassVar[int]
    instruction_to_insert_before: InstructionDescriptor
    fresh_id: int
    composite_id: int
    index: _containers.RepeatedScalarFieldContainer[int]
    def __init__(self, instruction_to_insert_before: _Optional[_Union[InstructionDescriptor, _Mapping]] = ..., fresh_id: _Optional[int] = ..., composite_id: _Optional[int] = ..., index: _Optional[_Iterable[int]] = ...) -> None: ...

class TransformationCompositeInsert(_message.Message):
    __slots__ = ("instruction_to_insert_before", "fresh_id", "composite_id", "object_id", "index")
    INSTRUCTION_TO_INSERT_BEFORE_FIELD_NUMBER: _ClassVar[int]
    FRESH_ID_FIELD_NUMBER: _ClassVar[int]
    COMPOSITE_ID_FIELD_NUMBER: _ClassVar[int]
    OBJECT_ID_FIELD_NUMBER: _ClassVar[int]
    INDEX_FIELD_NUMBER: _ClassVar[int]
    instruction_to_insert_before: InstructionDescriptor
    fresh_id: int
    composite_id: int
    object_id: int
    index: _containers.RepeatedScalarFieldContainer[int]
    def __init__(self, instruction_to_insert_before: _Optional[_Union[InstructionDescriptor, _Mapping]] = ..., fresh_id: _Optional[int] = ..., composite_id: _Optional[int] = ..., object_id: _Optional[int] = ..., index: _Optional[_Iterable[int]] = ...) -> None: ...

class TransformationComputeDataSynonymFactClosure(_message.Message):
    __slots__ = ("maximum_equivalence_class_size",)
    MAXIMUM_EQUIVALENCE_CLASS_SIZE_FIELD_NUMBER: _ClassVar[int]
    maximum_equivalence_class_size: int
    def __init__(self, maximum_equivalence_class_size: _Optional[int] = ...) -> None: ...

class TransformationDuplicateRegionWithSelection(_message.Message):
    __slots__ = ("new_entry_fresh_id", "condition_id", "merge_label_fresh_id", "entry_block_id", "exit_block_id", "original_label_to_duplicate_label", "original_id_to_duplicate_id", "original_id_to_phi_id")
    NEW_ENTRY_FRESH_ID_FIELD_NUMBER: _ClassVar[int]
    CONDITION_ID_FIELD_NUMBER: _ClassVar[int]
    MERGE_LABEL_FRESH_ID_FIELD_NUMBER: _ClassVar[int]
    ENTRY_BLOCK_ID_FIELD_NUMBER: _ClassVar[int]
    EXIT_BLOCK_ID_FIELD_NUMBER: _ClassVar[int]
    ORIGINAL_LABEL_TO_DUPLICATE_LABEL_FIELD_NUMBER: _ClassVar[int]
    ORIGINAL_ID_TO_DUPLICATE_ID_FIELD_NUMBER: _ClassVar[int]
    ORIGINAL_ID_TO_PHI_ID_FIELD_NUMBER: _ClassVar[int]
    new_entry_fresh_id: int
    condition_id: int
    merge_label_fresh_id: int
    entry_block_id: int
    exit_block_id: int
    original_label_to_duplicate_label: _containers.RepeatedCompositeFieldContainer[UInt32Pair]
    original_id_to_duplicate_id: _containers.RepeatedCompositeFieldContainer[UInt32Pair]
    original_id_to_phi_id: _containers.RepeatedCompositeFieldContainer[UInt32Pair]
    def __init__(self, new_entry_fresh_id: _Optional[int] = ..., condition_id: _Optional[int] = ..., merge_label_fresh_id: _Optional[int] = ..., entry_block_id: _Optional[int] = ..., exit_block_id: _Optional[int] = ..., original_label_to_duplicate_label: _Optional[_Iterable[_Union[UInt32Pair, _Mapping]]] = ..., original_id_to_duplicate_id: _Optional[_Iterable[_Union[UInt32Pair, _Mapping]]] = ..., original_id_to_phi_id: _Optional[_Iterable[_Union[UInt32Pair, _Mapping]]] = ...) -> None: ...

class TransformationEquationInstruction(_message.Message):
    __slots__ = ("fresh_id", "opcode", "in_operand_id", "instruction_to_insert_before")
    FRESH_ID_FIELD_NUMBER: _ClassVar[int]
    OPCODE_FIELD_NUMBER: _ClassVar[int]
    IN_OPERAND_ID_FIELD_NUMBER: _ClassVar[int]
    INSTRUCTION_TO_INSERT_BEFORE_FIELD_NUMBER: _ClassVar[int]
    fresh_id: int
    opcode: int
    in_operand_id: _containers.RepeatedScalarFieldContainer[int]
    instruction_to_insert_before: InstructionDescriptor
    def __init__(self, fresh_id: _Optional[int] = ..., opcode: _Optional[int] = ..., in_operand_id: _Optional[_Iterable[int]] = ..., instruction_to_insert_before: _Optional[_Union[InstructionDescriptor, _Mapping]] = ...) -> None: ...

class TransformationExpandVectorReduction(_message.Message):
    __slots__ = ("instruction_result_id", "fresh_ids")
    INSTRUCTION_RESULT_ID_FIELD_NUMBER: _ClassVar[int]
    FRESH_IDS_FIELD_NUMBER: _ClassVar[int]
    instruction_result_id: int
    fresh_ids: _containers.RepeatedScalarFieldContainer[int]
    def __init__(self, instruction_result_id: _Optional[int] = ..., fresh_ids: _Optional[_Iterable[int]] = ...) -> None: ...

class TransformationFlattenConditionalBranch(_message.Message):
    __slots__ = ("header_block_id", "true_branch_first", "fresh_id_for_bvec2_selector", "fresh_id_for_bvec3_selector", "fresh_id_for_bvec4_selector", "side_effect_wrapper_info")
    HEADER_BLOCK_ID_FIELD_NUMBER: _ClassVar[int]
    TRUE_BRANCH_FIRST_FIELD_NUMBER: _ClassVar[int]
    FRESH_ID_FOR_BVEC2_SELECTOR_FIELD_NUMBER: _ClassVar[int]
    FRESH_ID_FOR_BVEC3_SELECTOR_FIELD_NUMBER: _ClassVar[int]
    FRESH_ID_FOR_BVEC4_SELECTOR_FIELD_NUMBER: _ClassVar[int]
    SIDE_EFFECT_WRAPPER_INFO_FIELD_NUMBER: _ClassVar[int]
    header_block_id: int
    true_branch_first: bool
    fresh_id_for_bvec2_selector: int
    fresh_id_for_bvec3_selector: int
    fresh_id_for_bvec4_selector: int
    side_effect_wrapper_info: _containers.RepeatedCompositeFieldContainer[SideEffectWrapperInfo]
    def __init__(self, header_block_id: _Optional[int] = ..., true_branch_first: bool = ..., fresh_id_for_bvec2_selector: _Optional[int] = ..., fresh_id_for_bvec3_selector: _Optional[int] = ..., fresh_id_for_bvec4_selector: _Optional[int] = ..., side_effect_wrapper_info: _Optional[_Iterable[_Union[SideEffectWrapperInfo, _Mapping]]] = ...) -> None: ...

class TransformationFunctionCall(_message.Message):
    __slots__ = ("fresh_id", "callee_id", "argument_id", "instruction_to_insert_before")
    FRESH_ID_FIELD_NUMBER: _ClassVar[int]
    CALLEE_ID_FIELD_NUMBER: _ClassVar[int]
    ARGUMENT_ID_FIELD_NUMBER: _ClassVar[int]
    INSTRUCTION_TO_INSERT_BEFORE_FIELD_NUMBER: _ClassVar[int]
    fresh_id: int
    callee_id: int
    argument_id: _containers.RepeatedScalarFieldContainer[int]
    instruction_to_insert_before: InstructionDescriptor
    def __init__(self, fresh_id: _Optional[int] = ..., callee_id: _Optional[int] = ..., argument_id: _Optional[_Iterable[int]] = ..., instruction_to_insert_before: _Optional[_Union[InstructionDescriptor, _Mapping]] = ...) -> None: ...

class TransformationInlineFunction(_message.Message):
    __slots__ = ("function_call_id", "result_id_map")
    FUNCTION_CALL_ID_FIELD_NUMBER: _ClassVar[int]
    RESULT_ID_MAP_FIELD_NUMBER: _ClassVar[int]
    function_call_id: int
    result_id_map: _containers.RepeatedCompositeFieldContainer[UInt32Pair]
    def __init__(self, function_call_id: _Optional[int] = ..., result_id_map: _Optional[_Iterable[_Union[UInt32Pair, _Mapping]]] = ...) -> None: ...

class TransformationInvertComparisonOperator(_message.Message):
    __slots__ = ("operator_id", "fresh_id")
    OPERATOR_ID_FIELD_NUMBER: _ClassVar[int]
    FRESH_ID_FIELD_NUMBER: _ClassVar[int]
    operator_id: int
    fresh_id: int
    def __init__(self, operator_id: _Optional[int] = ..., fresh_id: _Optional[int] = ...) -> None: ...

class TransformationLoad(_message.Message):
    __slots__ = ("fresh_id", "pointer_id", "is_atomic", "memory_scope_id", "memory_semantics_id", "instruction_to_insert_before")
    FRESH_ID_FIELD_NUMBER: _ClassVar[int]
    POINTER_ID_FIELD_NUMBER: _ClassVar[int]
    IS_ATOMIC_FIELD_NUMBER: _ClassVar[int]
    MEMORY_SCOPE_ID_FIELD_NUMBER: _ClassVar[int]
    MEMORY_SEMANTICS_ID_FIELD_NUMBER: _ClassVar[int]
    INSTRUCTION_TO_INSERT_BEFORE_FIELD_NUMBER: _ClassVar[int]
    fresh_id: int
    pointer_id: int
    is_atomic: bool
    memory_scope_id: int
    memory_semantics_id: int
    instruction_to_insert_before: InstructionDescriptor
    def __init__(self, fresh_id: _Optional[int] = ..., pointer_id: _Optional[int] = ..., is_atomic: bool = ..., memory_scope_id: _Optional[int] = ..., memory_semantics_id: _Optional[int] = ..., instruction_to_insert_before: _Optional[_Union[InstructionDescriptor, _Mapping]] = ...) -> None: ...

class TransformationMakeVectorOperationDynamic(_message.Message):
    __slots__ = ("instruction_result_id", "constant_index_id")
    INSTRUCTION_RESULT_ID_FIELD_NUMBER: _ClassVar[int]
    CONSTANT_INDEX_ID_FIELD_NUMBER: _ClassVar[int]
    instruction_result_id: int
    constant_index_id: int
    def __init__(self, instruction_result_id: _Optional[int] = ..., constant_index_id: _Optional[int] = ...) -> None: ...

class TransformationMergeBlocks(_message.Message):
    __slots__ = ("block_id",)
    BLOCK_ID_FIELD_NUMBER: _ClassVar[int]
    block_id: int
    def __init__(self, block_id: _Optional[int] = ...) -> None: ...

class TransformationMergeFunctionReturns(_message.Message):
    __slots__ = ("function_id", "outer_header_id", "unreachable_continue_id", "outer_return_id", "return_val_id", "any_returnable_val_id", "return_merging_info")
    FUNCTION_ID_FIELD_NUMBER: _ClassVar[int]
    OUTER_HEADER_ID_FIELD_NUMBER: _ClassVar[int]
    UNREACHABLE_CONTINUE_ID_FIELD_NUMBER: _ClassVar[int]
    OUTER_RETURN_ID_FIELD_NUMBER: _ClassVar[int]
    RETURN_VAL_ID_FIELD_NUMBER: _ClassVar[int]
    ANY_RETURNABLE_VAL_ID_FIELD_NUMBER: _ClassVar[int]
    RETURN_MERGING_INFO_FIELD_NUMBER: _ClassVar[int]
    function_id: int
    outer_header_id: int
    unreachable_continue_id: int
    outer_return_id: int
    return_val_id: int
    any_returnable_val_id: int
    return_merging_info: _containers.RepeatedCompositeFieldContainer[ReturnMergingInfo]
    def __init__(self, function_id: _Optional[int] = ..., outer_header_id: _Optional[int] = ..., unreachable_continue_id: _Optional[int] = ..., outer_return_id: _Optional[int] = ..., return_val_id: _Optional[int] = ..., any_returnable_val_id: _Optional[int] = ..., return_merging_info: _Optional[_Iterable[_Union[ReturnMergingInfo, _Mapping]]] = ...) -> None: ...

class TransformationMoveBlockDown(_message.Message):
    __slots__ = ("block_id",)
    BLOCK_ID_FIELD_NUMBER: _ClassVar[int]
    block_id: int
    def __init__(self, block_id: _Optional[int] = ...) -> None: ...

class TransformationMoveInstructionDown(_message.Message):
    __slots__ = ("instruction",)
    INSTRUCTION_FIELD_NUMBER: _ClassVar[int]
    instruction: InstructionDescriptor
    def __init__(self, instruction: _Optional[_Union[InstructionDescriptor, _Mapping]] = ...) -> None: ...

class TransformationMutatePointer(_message.Message):
    __slots__ = ("pointer_id", "fresh_id", "insert_before")
    POINTER_ID_FIELD_NUMBER: _ClassVar[int]
    FRESH_ID_FIELD_NUMBER: _ClassVar[int]
    INSERT_BEFORE_FIELD_NUMBER: _ClassVar[int]
    pointer_id: int
    fresh_id: int
    insert_before: InstructionDescriptor
    def __init__(self, pointer_id: _Optional[int] = ..., fresh_id: _Optional[int] = ..., insert_before: _Optional[_Union[InstructionDescriptor, _Mapping]] = ...) -> None: ...

class TransformationOutlineFunction(_message.Message):
    __slots__ = ("entry_block", "exit_block", "new_function_struct_return_type_id", "new_function_type_id", "new_function_id", "new_function_region_entry_block", "new_caller_result_id", "new_callee_result_id", "input_id_to_fresh_id", "output_id_to_fresh_id")
    ENTRY_BLOCK_FIELD_NUMBER: _ClassVar[int]
    EXIT_BLOCK_FIELD_NUMBER: _ClassVar[int]
    NEW_FUNCTION_STRUCT_RETURN_TYPE_ID_FIELD_NUMBER: _ClassVar[int]
    NEW_FUNCTION_TYPE_ID_FIELD_NUMBER: _ClassVar[int]
    NEW_FUNCTION_ID_FIELD_NUMBER: _ClassVar[int]
    NEW_FUNCTION_REGION_ENTRY_BLOCK_FIELD_NUMBER: _ClassVar[int]
    NEW_CALLER_RESULT_ID_FIELD_NUMBER: _ClassVar[int]
    NEW_CALLEE_RESULT_ID_FIELD_NUMBER: _ClassVar[int]
    INPUT_ID_TO_FRESH_ID_FIELD_NUMBER: _ClassVar[int]
    OUTPUT_ID_TO_FRESH_ID_FIELD_NUMBER: _ClassVar[int]
    entry_block: int
    exit_block: int
    new_function_struct_return_type_id: int
    new_function_type_id: int
    new_function_id: int
    new_function_region_entry_block: int
    new_caller_result_id: int
    new_callee_result_id: int
    input_id_to_fresh_id: _containers.RepeatedCompositeFieldContainer[UInt32Pair]
    output_id_to_fresh_id: _containers.RepeatedCompositeFieldContainer[UInt32Pair]
    def __init__(self, entry_block: _Optional[int] = ..., exit_block: _Optional[int] = ..., new_function_struct_return_type_id: _Optional[int] = ..., new_function_type_id: _Optional[int] = ..., new_function_id: _Optional[int] = ..., new_function_region_entry_block: _Optional[int] = ..., new_caller_result_id: _Optional[int] = ..., new_callee_result_id: _Optional[int] = ..., input_id_to_fresh_id: _Optional[_Iterable[_Union[UInt32Pair, _Mapping]]] = ..., output_id_to_fresh_id: _Optional[_Iterable[_Union[UInt32Pair, _Mapping]]] = ...) -> None: ...

class TransformationPermuteFunctionParameters(_message.Message):
    __slots__ = ("function_id", "function_type_fresh_id", "permutation")
    FUNCTION_ID_FIELD_NUMBER: _ClassVar[int]
    FUNCTION_TYPE_FRESH_ID_FIELD_NUMBER: _ClassVar[int]
    PERMUTATION_FIELD_NUMBER: _ClassVar[int]
    function_id: int
    function_type_fresh_id: int
    permutation: _containers.RepeatedScalarFieldContainer[int]
    def __init__(self, function_id: _Optional[int] = ..., function_type_fresh_id: _Optional[int] = ..., permutation: _Optional[_Iterable[int]] = ...) -> None: ...

class TransformationPermutePhiOperands(_message.Message):
    __slots__ = ("result_id", "permutation")
    RESULT_ID_FIELD_NUMBER: _ClassVar[int]
    PERMUTATION_FIELD_NUMBER: _ClassVar[int]
    result_id: int
    permutation: _containers.RepeatedScalarFieldContainer[int]
    def __init__(self, result_id: _Optional[int] = ..., permutation: _Optional[_Iterable[int]] = ...) -> None: ...

class TransformationPropagateInstructionDown(_message.Message):
    __slots__ = ("block_id", "phi_fresh_id", "successor_id_to_fresh_id")
    BLOCK_ID_FIELD_NUMBER: _ClassVar[int]
    PHI_FRESH_ID_FIELD_NUMBER: _ClassVar[int]
    SUCCESSOR_ID_TO_FRESH_ID_FIELD_NUMBER: _ClassVar[int]
    block_id: int
    phi_fresh_id: int
    successor_id_to_fresh_id: _containers.RepeatedCompositeFieldContainer[UInt32Pair]
    def __init__(self, block_id: _Optional[int] = ..., phi_fresh_id: _Optional[int] = ..., successor_id_to_fresh_id: _Optional[_Iterable[_Union[UInt32Pair, _Mapping]]] = ...) -> None: ...

class TransformationPropagateInstructionUp(_message.Message):
    __slots__ = ("block_id", "predecessor_id_to_fresh_id")
    BLOCK_ID_FIELD_NUMBER: _ClassVar[int]
    PREDECESSOR_ID_TO_FRESH_ID_FIELD_NUMBER: _ClassVar[int]
    block_id: int
    predecessor_id_to_fresh_id: _containers.RepeatedCompositeFieldContainer[UInt32Pair]
    def __init__(self, block_id: _Optional[int] = ..., predecessor_id_to_fresh_id: _Optional[_Iterable[_Union[UInt32Pair, _Mapping]]] = ...) -> None: ...

class TransformationPushIdThroughVariable(_message.Message):
    __slots__ = ("value_id", "value_synonym_id", "variable_id", "initializer_id", "variable_storage_class", "instruction_descriptor")
    VALUE_ID_FIELD_NUMBER: _ClassVar[int]
    VALUE_SYNONYM_ID_FIELD_NUMBER: _ClassVar[int]
    VARIABLE_ID_FIELD_NUMBER: _ClassVar[int]
    INITIALIZER_ID_FIELD_NUMBER: _ClassVar[int]
    VARIABLE_STORAGE_CLASS_FIELD_NUMBER: _ClassVar[int]
    INSTRUCTION_DESCRIPTOR_FIELD_NUMBER: _ClassVar[int]
    value_id: int
    value_synonym_id: int
    variable_id: int
    initializer_id: int
    variable_storage_class: int
    instruction_descriptor: InstructionDescriptor
    def __init__(self, value_id: _Optional[int] = ..., value_synonym_id: _Optional[int] = ..., variable_id: _Optional[int] = ..., initializer_id: _Optional[int] = ..., variable_storage_class: _Optional[int] = ..., instruction_descriptor: _Optional[_Union[InstructionDescriptor, _Mapping]] = ...) -> None: ...

class TransformationRecordSynonymousConstants(_message.Message):
    __slots__ = ("constant1_id", "constant2_id")
    CONSTANT1_ID_FIELD_NUMBER: _ClassVar[int]
    CONSTANT2_ID_FIELD_NUMBER: _ClassVar[int]
    constant1_id: int
    constant2_id: int
    def __init__(self, constant1_id: _Optional[int] = ..., constant2_id: _Optional[int] = ...) -> None: ...

class TransformationReplaceAddSubMulWithCarryingExtended(_message.Message):
    __slots__ = ("struct_fresh_id", "result_id")
    STRUCT_FRESH_ID_FIELD_NUMBER: _ClassVar[int]
    RESULT_ID_FIELD_NUMBER: _ClassVar[int]
    struct_fresh_id: int
    result_id: int
    def __init__(self, struct_fresh_id: _Optional[int] = ..., result_id: _Optional[int] = ...) -> None: ...

class TransformationReplaceBranchFromDeadBlockWithExit(_message.Message):
    __slots__ = ("block_id", "opcode", "return_value_id")
    BLOCK_ID_FIELD_NUMBER: _ClassVar[int]
    OPCODE_FIELD_NUMBER: _ClassVar[int]
    RETURN_VALUE_ID_FIELD_NUMBER: _ClassVar[int]
    block_id: int
    opcode: int
    return_value_id: int
    def __init__(self, block_id: _Optional[int] = ..., opcode: _Optional[int] = ..., return_value_id: _Optional[int] = ...) -> None: ...

class TransformationReplaceParameterWithGlobal(_message.Message):
    __slots__ = ("function_type_fresh_id", "parameter_id", "global_variable_fresh_id")
    FUNCTION_TYPE_FRESH_ID_FIELD_NUMBER: _ClassVar[int]
    PARAMETER_ID_FIELD_NUMBER: _ClassVar[int]
    GLOBAL_VARIABLE_FRESH_ID_FIELD_NUMBER: _ClassVar[int]
    function_type_fresh_id: int
    parameter_id: int
    global_variable_fresh_id: int
    def __init__(self, function_type_fresh_id: _Optional[int] = ..., parameter_id: _Optional[int] = ..., global_variable_fresh_id: _Optional[int] = ...) -> None: ...

class TransformationReplaceBooleanConstantWithConstantBinary(_message.Message):
    __slots__ = ("id_use_descriptor", "lhs_id", "rhs_id", "opcode", "fresh_id_for_binary_operation")
    ID_USE_DESCRIPTOR_FIELD_NUMBER: _ClassVar[int]
    LHS_ID_FIELD_NUMBER: _ClassVar[int]
    RHS_ID_FIELD_NUMBER: _ClassVar[int]
    OPCODE_FIELD_NUMBER: _ClassVar[int]
    FRESH_ID_FOR_BINARY_OPERATION_FIELD_NUMBER: _ClassVar[int]
    id_use_descriptor: IdUseDescriptor
    lhs_id: int
    rhs_id: int
    opcode: int
    fresh_id_for_binary_operation: int
    def __init__(self, id_use_descriptor: _Optional[_Union[IdUseDescriptor, _Mapping]] = ..., lhs_id: _Optional[int] = ..., rhs_id: _Optional[int] = ..., opcode: _Optional[int] = ..., fresh_id_for_binary_operation: _Optional[int] = ...) -> None: ...

class TransformationReplaceConstantWithUniform(_message.Message):
    __slots__ = ("id_use_descriptor", "uniform_descriptor", "fresh_id_for_access_chain", "fresh_id_for_load")
    ID_USE_DESCRIPTOR_FIELD_NUMBER: _ClassVar[int]
    UNIFORM_DESCRIPTOR_FIELD_NUMBER: _ClassVar[int]
    FRESH_ID_FOR_ACCESS_CHAIN_FIELD_NUMBER: _ClassVar[int]
    FRESH_ID_FOR_LOAD_FIELD_NUMBER: _ClassVar[int]
    id_use_descriptor: IdUseDescriptor
    uniform_descriptor: UniformBufferElementDescriptor
    fresh_id_for_access_chain: int
    fresh_id_for_load: int
    def __init__(self, id_use_descriptor: _Optional[_Union[IdUseDescriptor, _Mapping]] = ..., uniform_descriptor: _Optional[_Union[UniformBufferElementDescriptor, _Mapping]] = ..., fresh_id_for_access_chain: _Optional[int] = ..., fresh_id_for_load: _Optional[int] = ...) -> None: ...

class TransformationReplaceCopyMemoryWithLoadStore(_message.Message):
    __slots__ = ("fresh_id", "copy_memory_instruction_descriptor")
    FRESH_ID_FIELD_NUMBER: _ClassVar[int]
    COPY_MEMORY_INSTRUCTION_DESCRIPTOR_FIELD_NUMBER: _ClassVar[int]
    fresh_id: int
    copy_memory_instruction_descriptor: InstructionDescriptor
    def __init__(self, fresh_id: _Optional[int] = ..., copy_memory_instruction_descriptor: _Optional[_Union[InstructionDescriptor, _Mapping]] = ...) -> None: ...

class TransformationReplaceCopyObjectWithStoreLoad(_message.Message):
    __slots__ = ("copy_object_result_id", "fresh_variable_id", "variable_storage_class", "variable_initializer_id")
    COPY_OBJECT_RESULT_ID_FIELD_NUMBER: _ClassVar[int]
    FRESH_VARIABLE_ID_FIELD_NUMBER: _ClassVar[int]
    VARIABLE_STORAGE_CLASS_FIELD_NUMBER: _ClassVar[int]
    VARIABLE_INITIALIZER_ID_FIELD_NUMBER: _ClassVar[int]
    copy_object_result_id: int
    fresh_variable_id: int
    variable_storage_class: int
    variable_initializer_id: int
    def __init__(self, copy_object_result_id: _Optional[int] = ..., fresh_variable_id: _Optional[int] = ..., variable_storage_class: _Optional[int] = ..., variable_initializer_id: _Optional[int] = ...) -> None: ...

class TransformationReplaceIdWithSynonym(_message.Message):
    __slots__ = ("id_use_descriptor", "synonymous_id")
    ID_USE_DESCRIPTOR_FIELD_NUMBER: _ClassVar[int]
    SYNONYMOUS_ID_FIELD_NUMBER: _ClassVar[int]
    id_use_descriptor: IdUseDescriptor
    synonymous_id: int
    def __init__(self, id_use_descriptor: _Optional[_Union[IdUseDescriptor, _Mapping]] = ..., synonymous_id: _Optional[int] = ...) -> None: ...

class TransformationReplaceIrrelevantId(_message.Message):
    __slots__ = ("id_use_descriptor", "replacement_id")
    ID_USE_DESCRIPTOR_FIELD_NUMBER: _ClassVar[int]
    REPLACEMENT_ID_FIELD_NUMBER: _ClassVar[int]
    id_use_descriptor: IdUseDescriptor
    replacement_id: int
    def __init__(self, id_use_descriptor: _Optional[_Union[IdUseDescriptor, _Mapping]] = ..., replacement_id: _Optional[int] = ...) -> None: ...

class TransformationReplaceLinearAlgebraInstruction(_message.Message):
    __slots__ = ("fresh_ids", "instruction_descriptor")
    FRESH_IDS_FIELD_NUMBER: _ClassVar[int]
    INSTRUCTION_DESCRIPTOR_FIELD_NUMBER: _ClassVar[int]
    fresh_ids: _containers.RepeatedScalarFieldContainer[int]
    instruction_descriptor: InstructionDescriptor
    def __init__(self, fresh_ids: _Optional[_Iterable[int]] = ..., instruction_descriptor: _Optional[_Union[InstructionDescriptor, _Mapping]] = ...) -> None: ...

class TransformationReplaceLoadStoreWithCopyMemory(_message.Message):
    __slots__ = ("load_instruction_descriptor", "store_instruction_descriptor")
    LOAD_INSTRUCTION_DESCRIPTOR_FIELD_NUMBER: _ClassVar[int]
    STORE_INSTRUCTION_DESCRIPTOR_FIELD_NUMBER: _ClassVar[int]
    load_instruction_descriptor: InstructionDescriptor
    store_instruction_descriptor: InstructionDescriptor
    def __init__(self, load_instruction_descriptor: _Optional[_Union[InstructionDescriptor, _Mapping]] = ..., store_instruction_descriptor: _Optional[_Union[InstructionDescriptor, _Mapping]] = ...) -> None: ...

class TransformationReplaceOpPhiIdFromDeadPredecessor(_message.Message):
    __slots__ = ("opphi_id", "pred_label_id", "replacement_id")
    OPPHI_ID_FIELD_NUMBER: _ClassVar[int]
    PRED_LABEL_ID_FIELD_NUMBER: _ClassVar[int]
    REPLACEMENT_ID_FIELD_NUMBER: _ClassVar[int]
    opphi_id: int
    pred_label_id: int
    replacement_id: int
    def __init__(self, opphi_id: _Optional[int] = ..., pred_label_id: _Optional[int] = ..., replacement_id: _Optional[int] = ...) -> None: ...

class TransformationReplaceOpSelectWithConditionalBranch(_message.Message):
    __slots__ = ("select_id", "true_block_id", "false_block_id")
    SELECT_ID_FIELD_NUMBER: _ClassVar[int]
    TRUE_BLOCK_ID_FIELD_NUMBER: _ClassVar[int]
    FALSE_BLOCK_ID_FIELD_NUMBER: _ClassVar[int]
    select_id: int
    true_block_id: int
    false_block_id: int
    def __init__(self, select_id: _Optional[int] = ..., true_block_id: _Optional[int] = ..., false_block_id: _Optional[int] = ...) -> None: ...

class TransformationReplaceParamsWithStruct(_message.Message):
    __slots__ = ("parameter_id", "fresh_function_type_id", "fresh_parameter_id", "caller_id_to_fresh_composite_id")
    PARAMETER_ID_FIELD_NUMBER: _ClassVar[int]
    FRESH_FUNCTION_TYPE_ID_FIELD_NUMBER: _ClassVar[int]
    FRESH_PARAMETER_ID_FIELD_NUMBER: _ClassVar[int]
    CALLER_ID_TO_FRESH_COMPOSITE_ID_FIELD_NUMBER: _ClassVar[int]
    parameter_id: _containers.RepeatedScalarFieldContainer[int]
    fresh_function_type_id: int
    fresh_parameter_id: int
    caller_id_to_fresh_composite_id: _containers.RepeatedCompositeFieldContainer[UInt32Pair]
    def __init__(self, parameter_id: _Optional[_Iterable[int]] = ..., fresh_function_type_id: _Optional[int] = ..., fresh_parameter_id: _Optional[int] = ..., caller_id_to_fresh_composite_id: _Optional[_Iterable[_Union[UInt32Pair, _Mapping]]] = ...) -> None: ...

class TransformationSetFunctionControl(_message.Message):
    __slots__ = ("function_id", "function_control")
    FUNCTION_ID_FIELD_NUMBER: _ClassVar[int]
    FUNCTION_CONTROL_FIELD_NUMBER: _ClassVar[int]
    function_id: int
    function_control: int
    def __init__(self, function_id: _Optional[int] = ..., function_control: _Optional[int] = ...) -> None: ...

class TransformationSetLoopControl(_message.Message):
    __slots__ = ("block_id", "loop_control", "peel_count", "partial_count")
    BLOCK_ID_FIELD_NUMBER: _ClassVar[int]
    LOOP_CONTROL_FIELD_NUMBER: _ClassVar[int]
    PEEL_COUNT_FIELD_NUMBER: _ClassVar[int]
    PARTIAL_COUNT_FIELD_NUMBER: _ClassVar[int]
    block_id: int
    loop_control: int
    peel_count: int
    partial_count: int
    def __init__(self, block_id: _Optional[int] = ..., loop_control: _Optional[int] = ..., peel_count: _Optional[int] = ..., partial_count: _Optional[int] = ...) -> None: ...

class TransformationSetMemoryOperandsMask(_message.Message):
    __slots__ = ("memory_access_instruction", "memory_operands_mask", "memory_operands_mask_index")
    MEMORY_ACCESS_INSTRUCTION_FIELD_NUMBER: _ClassVar[int]
    MEMORY_OPERANDS_MASK_FIELD_NUMBER: _ClassVar[int]
    MEMORY_OPERANDS_MASK_INDEX_FIELD_NUMBER: _ClassVar[int]
    memory_access_instruction: InstructionDescriptor
    memory_operands_mask: int
    memory_operands_mask_index: int
    def __init__(self, memory_access_instruction: _Optional[_Union[InstructionDescriptor, _Mapping]] = ..., memory_operands_mask: _Optional[int] = ..., memory_operands_mask_index: _Optional[int] = ...) -> None: ...

class TransformationSetSelectionControl(_message.Message):
    __slots__ = ("block_id", "selection_control")
    BLOCK_ID_FIELD_NUMBER: _ClassVar[int]
    SELECTION_CONTROL_FIELD_NUMBER: _ClassVar[int]
    block_id: int
    selection_control: int
    def __init__(self, block_id: _Optional[int] = ..., selection_control: _Optional[int] = ...) -> None: ...

class TransformationSplitBlock(_message.Message):
    __slots__ = ("instruction_to_split_before", "fresh_id")
    INSTRUCTION_TO_SPLIT_BEFORE_FIELD_NUMBER: _ClassVar[int]
    FRESH_ID_FIELD_NUMBER: _ClassVar[int]
    instruction_to_split_before: InstructionDescriptor
    fresh_id: int
    def __init__(self, instruction_to_split_before: _Optional[_Union[InstructionDescriptor, _Mapping]] = ..., fresh_id: _Optional[int] = ...) -> None: ...

class TransformationStore(_message.Message):
    __slots__ = ("pointer_id", "is_atomic", "memory_scope_id", "memory_semantics_id", "value_id", "instruction_to_insert_before")
    POINTER_ID_FIELD_NUMBER: _ClassVar[int]
    IS_ATOMIC_FIELD_NUMBER: _ClassVar[int]
    MEMORY_SCOPE_ID_FIELD_NUMBER: _ClassVar[int]
    MEMORY_SEMANTICS_ID_FIELD_NUMBER: _ClassVar[int]
    VALUE_ID_FIELD_NUMBER: _ClassVar[int]
    INSTRUCTION_TO_INSERT_BEFORE_FIELD_NUMBER: _ClassVar[int]
    pointer_id: int
    is_atomic: bool
    memory_scope_id: int
    memory_semantics_id: int
    value_id: int
    instruction_to_insert_before: InstructionDescriptor
    def __init__(self, pointer_id: _Optional[int] = ..., is_atomic: bool = ..., memory_scope_id: _Optional[int] = ..., memory_semantics_id: _Optional[int] = ..., value_id: _Optional[int] = ..., instruction_to_insert_before: _Optional[_Union[InstructionDescriptor, _Mapping]] = ...) -> None: ...

class TransformationSwapCommutableOperands(_message.Message):
    __slots__ = ("instruction_descriptor",)
    INSTRUCTION_DESCRIPTOR_FIELD_NUMBER: _ClassVar[int]
    instruction_descriptor: InstructionDescriptor
    def __init__(self, instruction_descriptor: _Optional[_Union[InstructionDescriptor, _Mapping]] = ...) -> None: ...

class TransformationSwapConditionalBranchOperands(_message.Message):
    __slots__ = ("instruction_descriptor", "fresh_id")
    INSTRUCTION_DESCRIPTOR_FIELD_NUMBER: _ClassVar[int]
    FRESH_ID_FIELD_NUMBER: _ClassVar[int]
    instruction_descriptor: InstructionDescriptor
    fresh_id: int
    def __init__(self, instruction_descriptor: _Optional[_Union[InstructionDescriptor, _Mapping]] = ..., fresh_id: _Optional[int] = ...) -> None: ...

class TransformationSwapFunctionVariables(_message.Message):
    __slots__ = ("result_id1", "result_id2")
    RESULT_ID1_FIELD_NUMBER: _ClassVar[int]
    RESULT_ID2_FIELD_NUMBER: _ClassVar[int]
    result_id1: int
    result_id2: int
    def __init__(self, result_id1: _Optional[int] = ..., result_id2: _Optional[int] = ...) -> None: ...

class TransformationSwapTwoFunctions(_message.Message):
    __slots__ = ("function_id1", "function_id2")
    FUNCTION_ID1_FIELD_NUMBER: _ClassVar[int]
    FUNCTION_ID2_FIELD_NUMBER: _ClassVar[int]
    function_id1: int
    function_id2: int
    def __init__(self, function_id1: _Optional[int] = ..., function_id2: _Optional[int] = ...) -> None: ...

class TransformationToggleAccessChainInstruction(_message.Message):
    __slots__ = ("instruction_descriptor",)
    INSTRUCTION_DESCRIPTOR_FIELD_NUMBER: _ClassVar[int]
    instruction_descriptor: InstructionDescriptor
    def __init__(self, instruction_descriptor: _Optional[_Union[InstructionDescriptor, _Mapping]] = ...) -> None: ...

class TransformationVectorShuffle(_message.Message):
    __slots__ = ("instruction_to_insert_before", "fresh_id", "vector1", "vector2", "component")
    INSTRUCTION_TO_INSERT_BEFORE_FIELD_NUMBER: _ClassVar[int]
    FRESH_ID_FIELD_NUMBER: _ClassVar[int]
    VECTOR1_FIELD_NUMBER: _ClassVar[int]
    VECTOR2_FIELD_NUMBER: _ClassVar[int]
    COMPONENT_FIELD_NUMBER: _ClassVar[int]
    instruction_to_insert_before: InstructionDescriptor
    fresh_id: int
    vector1: int
    vector2: int
    component: _containers.RepeatedScalarFieldContainer[int]
    def __init__(self, instruction_to_insert_before: _Optional[_Union[InstructionDescriptor, _Mapping]] = ..., fresh_id: _Optional[int] = ..., vector1: _Optional[int] = ..., vector2: _Optional[int] = ..., component: _Optional[_Iterable[int]] = ...) -> None: ...

class TransformationWrapEarlyTerminatorInFunction(_message.Message):
    __slots__ = ("fresh_id", "early_terminator_instruction", "returned_value_id")
    FRESH_ID_FIELD_NUMBER: _ClassVar[int]
    EARLY_TERMINATOR_INSTRUCTION_FIELD_NUMBER: _ClassVar[int]
    RETURNED_VALUE_ID_FIELD_NUMBER: _ClassVar[int]
    fresh_id: int
    early_terminator_instruction: InstructionDescriptor
    returned_value_id: int
    def __init__(self, fresh_id: _Optional[int] = ..., early_terminator_instruction: _Optional[_Union[InstructionDescriptor, _Mapping]] = ..., returned_value_id: _Optional[int] = ...) -> None: ...

class TransformationWrapRegionInSelection(_message.Message):
    __slots__ = ("region_entry_block_id", "region_exit_block_id", "branch_condition")
    REGION_ENTRY_BLOCK_ID_FIELD_NUMBER: _ClassVar[int]
    REGION_EXIT_BLOCK_ID_FIELD_NUMBER: _ClassVar[int]
    BRANCH_CONDITION_FIELD_NUMBER: _ClassVar[int]
    region_entry_block_id: int
    region_exit_block_id: int
    branch_condition: bool
    def __init__(self, region_entry_block_id: _Optional[int] = ..., region_exit_block_id: _Optional[int] = ..., branch_condition: bool = ...) -> None: ...

class TransformationWrapVectorSynonym(_message.Message):
    __slots__ = ("instruction_id", "vector_operand1", "vector_operand2", "fresh_id", "scalar_position")
    INSTRUCTION_ID_FIELD_NUMBER: _ClassVar[int]
    VECTOR_OPERAND1_FIELD_NUMBER: _ClassVar[int]
    VECTOR_OPERAND2_FIELD_NUMBER: _ClassVar[int]
    FRESH_ID_FIELD_NUMBER: _ClassVar[int]
    SCALAR_POSITION_FIELD_NUMBER: _ClassVar[int]
    instruction_id: int
    vector_operand1: int
    vector_operand2: int
    fresh_id: int
    scalar_position: int
    def __init__(self, instruction_id: _Optional[int] = ..., vector_operand1: _Optional[int] = ..., vector_operand2: _Optional[int] = ..., fresh_id: _Optional[int] = ..., scalar_position: _Optional[int] = ...) -> None: ...
