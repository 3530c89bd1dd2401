//! What all of a method's probes are made of: our locals, ids, calls of `DifaProbe`, and frames.

use crate::emit::probed_code::ProbedCode;
use crate::plan::method::Planned;
use difa_classfile::opcode::*;
use difa_classfile::{Assembler, Code, Frame, Kind, NewConstants, Range, VerificationType};
use rustc_hash::FxHashMap;

/// In `java.lang`, because every loader and module can see that package.
pub const PROBE: &str = "java/lang/DifaProbe";

/// The locals that we add, in this order, after the method's own.
#[derive(Clone, Copy)]
pub enum Local {
    Thread,
    Depth,
    Path,
    FirstTemporary,
}

pub struct Writer<'e, 'c, 'a> {
    pub out: Assembler<'c, 'a>,
    pub code: &'c Code<'a>,
    pub probed: &'e ProbedCode<'c, 'a>,
    pub planned: &'e Planned,
    pub constants: &'e mut NewConstants,
    /// The original frames; `None` if the JVM verifies this method without frames.
    frames: Option<Vec<Option<Frame>>>,
    first_ids: FxHashMap<(u32, bool), u32>,
    methods: Vec<((&'static str, &'static str), u16)>,
    /// The `int` locals that count visits to the headers of loops. They lie just below the temporaries.
    pub loop_counters: u16,
    pub temporary_slots: u16,
    pub id_offsets: Vec<usize>,
    /// Ranges that guard our own code, which must come before the method's in the table.
    pub guards: Vec<Range>,
}

impl<'e, 'c, 'a> Writer<'e, 'c, 'a> {
    pub fn new(
        probed: &'e ProbedCode<'c, 'a>,
        planned: &'e Planned,
        frames: Option<Vec<Option<Frame>>>,
        loop_counters: u16,
        constants: &'e mut NewConstants,
    ) -> Self {
        Self {
            out: Assembler::new(probed.code),
            code: probed.code,
            probed,
            planned,
            constants,
            frames,
            first_ids: planned.plan.starts.iter().map(|start| ((start.step, start.resumes), start.first_id)).collect(),
            methods: Vec::new(),
            loop_counters,
            temporary_slots: 1,
            id_offsets: Vec::new(),
            guards: Vec::new(),
        }
    }

    pub fn start_path(&mut self, step: u32, resumes: bool) {
        if let Some(&id) = self.first_ids.get(&(step, resumes)) {
            self.push_id(id);
            self.out.store(Kind::Int, self.slot(Local::Path));
        }
    }

    pub fn push_id(&mut self, id: u32) {
        let constant = self.id_constant(id);
        self.out.emit_with_constant(LDC_W, constant);
    }

    /// A constant of its own, which linking patches.
    pub fn id_constant(&mut self, id: u32) -> u16 {
        let (constant, offset) = self.constants.integer((self.planned.plan.first_id + id).cast_signed());
        self.id_offsets.push(offset);
        constant
    }

    pub fn invoke(&mut self, opcode: u8, name: &'static str, descriptor: &'static str) {
        let known = self.methods.iter().find(|(key, _)| *key == (name, descriptor)).map(|&(_, constant)| constant);
        let constant = known.unwrap_or_else(|| {
            let constant = self.constants.member(PROBE, name, descriptor);
            self.methods.push(((name, descriptor), constant));
            constant
        });
        self.out.emit_with_constant(opcode, constant);
    }

    pub fn slot(&self, local: Local) -> u16 {
        self.code.max_locals
            + local as u16
            + if matches!(local, Local::FirstTemporary) { self.loop_counters } else { 0 }
    }

    pub fn load_all(&mut self, locals: &[Local]) {
        for &local in locals {
            self.out.load(if matches!(local, Local::Thread) { Kind::Reference } else { Kind::Int }, self.slot(local));
        }
    }

    pub fn clear(&mut self, slot: u16) {
        self.out.emit(&[ACONST_NULL]);
        self.out.store(Kind::Reference, slot);
    }

    fn with_our_locals(&mut self, frame: Frame) -> Frame {
        let mut ours =
            vec![VerificationType::object(PROBE, self.constants), VerificationType::Integer, VerificationType::Integer];
        ours.extend((0..self.loop_counters).map(|_| VerificationType::Integer));
        frame.with_locals_at(self.code.max_locals, &ours)
    }

    pub fn frame_at(&mut self, index: u32) -> Option<Frame> {
        let frame = self.frames.as_ref()?[index as usize].clone()?;
        Some(self.with_our_locals(frame))
    }

    pub fn handler_frame(&mut self, locals: Vec<VerificationType>) -> Option<Frame> {
        self.frames.as_ref()?;
        let stack = vec![VerificationType::object("java/lang/Throwable", self.constants)];
        Some(self.with_our_locals(Frame { locals, stack }))
    }
}
