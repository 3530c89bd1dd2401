//! The shadows of one test's objects: a value for each field and element that it wrote.

use crate::ids::Ids;
use crate::sets::history::{Histories, History, Origin, Value};
use crate::shadow::cells::Cells;
use crate::shadow::contents::{Contents, ContentsId};
use crate::shadow::numbered::{Cell, ValueNumber, ValueNumbers};
use difa_trace::event;

#[derive(Default)]
pub struct Object {
    pub cells: Cells,
    pub contents: ContentsId,
    id: u32,
    /// Its class is traced, or it is a lambda with a traced body.
    pub is_traced: bool,
}

pub struct Heap {
    /// By object id: an index into `objects`. Index 0 is a shadow that stays blank, and [`STATICS`] comes next.
    index_of: Vec<u32>,
    objects: Vec<Object>,
    free: Vec<u32>,
    pub contents: Contents,
    pub numbers: ValueNumbers,
    pub cell_bytes: usize,
    /// Past this, memory is checked at once and not after the batch: one call can copy a large array.
    pub cell_allowance: usize,
    /// No real id is this high. It keeps a malformed log from asking for a huge table.
    pub id_limit: u64,
}

/// The shadow whose cells are the static fields.
const STATICS: usize = 1;

/// Where a cell lies. The object of a static field is null.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Slot {
    pub object: u32,
    pub slot: u32,
    pub is_static: bool,
}

/// An object operand without its flags.
#[inline]
pub fn id_of(operand: u32) -> u32 {
    operand & !(event::OPERAND | event::FLAG)
}

impl Heap {
    /// `index_of` is all zeros: a table that an earlier test has finished with saves clearing a new one.
    pub fn new(index_of: Vec<u32>) -> Self {
        let (objects, contents) = (vec![Object::default(), Object::default()], Contents::new());
        Self {
            index_of,
            objects,
            free: Vec::new(),
            contents,
            numbers: ValueNumbers::default(),
            cell_bytes: 0,
            cell_allowance: 0,
            id_limit: u64::MAX,
        }
    }

    pub fn into_spare_id_table(mut self) -> Vec<u32> {
        self.objects.iter().filter(|object| object.id != 0).for_each(|object| self.index_of[object.id as usize] = 0);
        self.index_of
    }

    #[inline]
    fn index(&self, operand: u32) -> usize {
        self.index_of.get(id_of(operand) as usize).map_or(0, |&index| index as usize)
    }

    pub fn knows(&self, operand: u32) -> bool {
        self.index(operand) != 0
    }

    #[inline]
    pub fn object(&self, operand: u32) -> &Object {
        &self.objects[self.index(operand)]
    }

    /// `None` for null, and for an object without an id.
    #[inline]
    fn index_for_writing(&mut self, operand: u32) -> Option<usize> {
        match self.index(operand) {
            0 => self.create(id_of(operand)),
            index => Some(index),
        }
    }

    pub fn object_mut(&mut self, operand: u32) -> Option<&mut Object> {
        self.index_for_writing(operand).map(|index| &mut self.objects[index])
    }

    #[inline(never)]
    fn create(&mut self, id: u32) -> Option<usize> {
        if id < event::FIRST_OBJECT {
            return None;
        }
        if self.index_of.len() <= id as usize {
            assert!(u64::from(id) < self.id_limit, "an object's id is out of range");
            self.index_of.resize(id as usize + 1, 0);
        }
        let index = self.free.pop().unwrap_or_else(|| self.objects.push_with_id(Object::default()));
        self.objects[index as usize].id = id;
        self.index_of[id as usize] = index;
        Some(index as usize)
    }

    #[inline]
    pub fn statics(&self) -> &Cells {
        &self.objects[STATICS].cells
    }

    #[inline(always)]
    fn index_at(&self, place: Slot) -> usize {
        self.index(place.object) + STATICS * usize::from(place.is_static)
    }

    #[inline(always)]
    pub fn number_at(&mut self, place: Slot) -> ValueNumber {
        let index = self.index_at(place);
        self.objects[index].cells.number_at(place.slot, &mut self.numbers)
    }

    #[inline(always)]
    pub fn write_at(&mut self, place: Slot, cell: Cell) {
        let index = Some(self.index_at(place)).filter(|&index| index != 0).or_else(|| self.create(place.object));
        if let Some(index) = index {
            self.objects[index].cells.set(place.slot, cell, &mut self.cell_bytes);
        }
    }

    /// What untraced code has written into an array. `depend` hears of the writers of all that backs it.
    #[inline(always)]
    pub fn array_contents(&mut self, array: u32, histories: &mut Histories, depend: impl FnMut(Origin)) -> Value {
        let contents = self.object(array).contents;
        let mut value = self.contents[contents].value;
        if !self.contents[contents].backing().is_empty() {
            let mut origins = Vec::new();
            value.history = self.contents.read(contents, histories, &mut origins);
            origins.into_iter().for_each(depend);
        }
        value
    }

    #[inline]
    pub fn number_of_array_contents(&mut self, array: u32, histories: &mut Histories) -> ValueNumber {
        let contents = self.array_contents(array, histories, drop);
        self.numbers.cell(contents).number
    }

    #[inline(always)]
    pub fn write(&mut self, operand: u32, slot: u32, value: impl Into<Cell>) {
        self.write_at(Slot { object: id_of(operand), slot, is_static: false }, value.into());
    }

    #[inline(always)]
    pub fn write_element(&mut self, array: u32, index: u32, cell: Cell, histories: &mut Histories) {
        self.write(array, index, cell);
        if cell.value().history != History::EMPTY
            && let Some(contents) = self.contents_for_writing(array)
        {
            self.contents.note_stored(contents, cell.value(), histories);
        }
    }

    #[inline]
    pub fn write_static(&mut self, slot: u32, value: impl Into<Cell>) {
        self.objects[STATICS].cells.set(slot, value.into(), &mut self.cell_bytes);
    }

    /// The object's contents, made if it has none.
    #[inline]
    pub fn contents_for_writing(&mut self, operand: u32) -> Option<ContentsId> {
        let index = self.index_for_writing(operand)?;
        if self.objects[index].contents == 0 {
            self.objects[index].contents = self.contents.create();
        }
        Some(self.objects[index].contents)
    }

    pub fn drop_dead(&mut self, dead: &[u32], histories: &mut Histories) {
        for &id in dead {
            let index = self.index(id);
            if index != 0 {
                self.cell_bytes -= std::mem::take(&mut self.objects[index]).cells.bytes();
                self.free.push(std::mem::take(&mut self.index_of[id as usize]));
            }
        }
        self.contents.keep_only(self.objects.iter().map(|object| object.contents), histories);
    }

    pub fn for_each_history(&self, mut visit: impl FnMut(History)) {
        self.objects.iter().flat_map(|object| object.cells.values()).for_each(|value| visit(value.history));
        self.contents.for_each_history(visit);
    }

    pub fn bytes(&self) -> usize {
        let tables = self.objects.len() * size_of::<Object>() + self.index_of.len() * 4 + self.numbers.bytes();
        self.cell_bytes + tables + self.contents.bytes()
    }
}
