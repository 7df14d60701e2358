import attrs

from spirv_ir import Block, Instruction, Module, Op
from spirv_ir.analysis.blocks import predecessors
from spirv_ir.editing import phi_pairs, set_phi_pairs
from spirv_transformations import Context, FreshId, Id, Transformation, require, require_fresh
from spirv_transformations.control_flow.branches import add_forwarding_block


@attrs.frozen
class AddLoopPreheader(Transformation):
    """Add a block through which every way into a loop passes."""

    loop_header_block: Id
    fresh_id: FreshId
    phi_id: tuple[FreshId, ...] = ()

    def check(self, module: Module, context: Context) -> None:
        header = module.block(self.loop_header_block)
        require(header.is_loop_header, "the block is not a loop header")
        sources = predecessors(module, header.id)
        require(len(sources) > 1, "the header has fewer than two incoming edges")
        needed = len(header.phis) if len(sources) > 2 else 0
        require(len(self.phi_id) >= needed, "a phi has no fresh id")
        require_fresh(module, self.fresh_id, *self.phi_id[:needed])
        if header.phis:
            inside = {source.id for source in sources if _is_inside(header, source)}
            require(
                len(inside) == 1 and len(set(sources)) > 1,
                "the loop lacks a way in or a back edge for its phis",
            )

    def apply(self, module: Module, context: Context) -> None:
        header = module.block(self.loop_header_block)
        users = [u for u in module.users(header.id) if header.id in u.labels]
        inside = {user.home.id for user in users if _is_inside(header, user.home)}
        for user in users:
            if user.home.id not in inside:
                module.update(user, operands=user.renamed_operands({header.id: self.fresh_id}))
        preheader = add_forwarding_block(module, self.fresh_id, header.position, header)
        fresh_ids = iter(self.phi_id)
        for phi in header.phis:
            pairs = phi_pairs(phi)
            entering = [pair for pair in pairs if pair[1] not in inside]
            if len(entering) == 1:
                module.update(phi, operands=phi.renamed_operands({entering[0][1]: preheader.id}))
                continue
            operands = [operand for pair in entering for operand in pair]
            gathered = Instruction(Op.Phi, phi.type_id, next(fresh_ids), operands)
            module.insert_before(preheader.terminator, gathered)
            looping = [pair for pair in pairs if pair[1] in inside]
            set_phi_pairs(module, phi, [(gathered.result_id, preheader.id), *looping])


def _is_inside(header: Block, block: Block) -> bool:
    """Whether a block that names the header is part of its loop, reachable or not."""
    flow = header.flow
    tree = flow.dominators if block.is_reachable else flow.structural_dominators
    return block is header or tree.dominates(header.id, block.id)
