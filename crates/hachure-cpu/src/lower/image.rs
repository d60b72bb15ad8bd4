//! Lowering the reads of textures, which have one level.

use super::{Lowered, Lowering};
use crate::code::{Alu, Given, ROW_INPUT};
use crate::graph::{Id, Node};
use hachure_ir::image::{Access, AccessKind};
use hachure_ir::{Inst, Op, Result, Span, bail};

pub fn is_image_op(op: Op) -> bool {
    op.is_image_access() || matches!(op, Op::ImageQuerySize | Op::ImageQuerySizeLod)
}

impl<'m> Lowering<'m> {
    pub fn image(&mut self, inst: Inst<'m>) -> Result<Lowered> {
        let Lowered::Texture(texture) = self.operand(inst.args[0])? else {
            bail!(Span::NONE, "the CPU cannot run {}", inst.op)
        };
        let size = [0, 1].map(|axis| {
            self.graph.pure(Node::Given(texture.map_or(Given::Const(1), |texture| Given::Size { texture, axis })))
        });
        let Some(access) = Access::unpack(inst.op, inst.args) else { return Ok(Lowered::Data(size.into())) };
        let is_plain = matches!(access.kind, AccessKind::Sample | AccessKind::Fetch) && !access.sparse;
        if !is_plain || access.dref.or(access.sample).is_some() {
            bail!(Span::NONE, "the CPU cannot run {}", inst.op);
        }
        let Some(texture) = texture else { return Ok(Lowered::Data(self.input(&ROW_INPUT)[..].into())) };
        let (coordinate, offset) = (self.scalars(&[access.coordinate])?, self.scalars(access.offset.as_slice())?);
        let at = [0, 1].map(|axis| {
            let texels = match access.kind {
                AccessKind::Fetch => {
                    let corner = self.graph.alu(Alu::SignedToFloat, [coordinate[axis]]);
                    self.graph.with_float(Alu::FAdd, corner, 0.5)
                }
                _ if access.projective => {
                    let projected = self.graph.alu(Alu::FDiv, [coordinate[axis], coordinate[2]]);
                    self.in_texels(projected, size[axis])
                }
                _ => self.in_texels(coordinate[axis], size[axis]),
            };
            offset.get(axis).map_or(texels, |&offset| {
                let offset = self.graph.alu(Alu::SignedToFloat, [offset]);
                self.graph.alu(Alu::FAdd, [texels, offset])
            })
        });
        Ok(Lowered::Data(self.graph.sample(texture, at).into()))
    }

    /// An effect names positions in texels, and divides them by the size only to suit a GPU. That is undone exactly.
    fn in_texels(&mut self, coordinate: Id, size: Id) -> Id {
        let size = self.graph.alu(Alu::SignedToFloat, [size]);
        match self.graph.node(coordinate) {
            Node::Alu(Alu::FDiv, [texels, divisor, ..]) if divisor == size => texels,
            _ => self.graph.alu(Alu::FMul, [coordinate, size]),
        }
    }
}
