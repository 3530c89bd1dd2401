//! Names as 128-bit hashes, which line up across tests as the names do. What names test code has no key.

use difa_model::{
    Count, Ends, ListCount, Names, PairCount, Place, Profile, ProfileType, ProfileTypes, SeenValue, Shape, Table,
    Variable,
};
use xxhash_rust::xxh3::xxh3_128_with_seed;

pub type Key = u128;

/// The key of a feature has its type in the top bits.
const TYPE_SHIFT: u32 = Key::BITS - ProfileTypes::CAPACITY.ilog2();

/// Features are sorted by key, and samples and ties follow that order. It is set by bits 124 to 66 of a hash, and
/// within a method by the low half, so the type takes the place of others.
fn with_type(hash: Key, kind: ProfileType) -> Key {
    const LOW_HALF: Key = u64::MAX as Key;
    let high = (hash << 3) >> (Key::BITS - TYPE_SHIFT);
    (kind as Key) << TYPE_SHIFT | high & !LOW_HALF | hash & LOW_HALF
}

pub fn type_of(feature: Key) -> ProfileType {
    ProfileType::ALL[(feature >> TYPE_SHIFT) as usize]
}

/// The keys of one profile. The statements of a method get adjacent keys, so they sort together.
pub struct Keys<'a> {
    names: &'a Names,
    methods: Vec<Option<Key>>,
}

impl<'a> Keys<'a> {
    pub fn of(names: &'a Names) -> Self {
        let classes: Vec<_> =
            names.classes.iter().map(|class| (!class.is_test_code).then(|| hash(&class.name))).collect();
        let methods =
            names.methods.iter().map(|method| Some(join(classes[method.class as usize]?, hash(&method.signature))));
        Self { names, methods: methods.collect() }
    }

    /// The keys of the things that a type's tables refer to.
    pub fn elements(&self, kind: ProfileType) -> Vec<Option<Key>> {
        let within = |method: u32, part: u128| Some(self.methods[method as usize]?.wrapping_add(part));
        let statement = |statement: &difa_model::Statement| match statement.place {
            Place::Entry => within(statement.method, 0),
            Place::Line(line) => within(statement.method, 1 << 16 | u128::from(line)),
            Place::Block(offset) => within(statement.method, 2 << 16 | u128::from(offset)),
        };
        let variable = |variable: &Variable| match variable {
            Variable::Local { method, name } => Some(join(self.methods[*method as usize]?, hash(name))),
            Variable::Field { class, name, is_test_code } => (!is_test_code).then(|| join(hash(class), hash(name))),
        };
        match kind.ends() {
            Ends::Methods => self.methods.clone(),
            Ends::Blocks => self.names.blocks.iter().map(|block| within(block.method, block.offset.into())).collect(),
            Ends::Statements => self.names.statements.iter().map(statement).collect(),
            Ends::Variables => self.names.variables.iter().map(variable).collect(),
            Ends::Texts => Vec::new(),
        }
    }

    /// The features of a type that is not factored, with their counts.
    pub fn features(&self, profile: &Profile, kind: ProfileType) -> Vec<(Key, u64)> {
        let elements = self.elements(kind);
        let of_type = |key: Key| with_type(key, kind);
        let single = |row: &Count| Some((of_type(elements[row.to as usize]?), row.count));
        let pair = |row: &PairCount| {
            Some((of_type(join(elements[row.from as usize]?, elements[row.to as usize]?)), row.count))
        };
        let mut parts = Vec::new();
        let list = |row: ListCount| {
            parts.clear();
            for &end in row.from {
                parts.push(elements[end as usize]?);
            }
            // Each profile numbers a group's members in its own way.
            if kind.shape() == Shape::Groups {
                parts.sort_unstable();
            }
            Some((of_type(parts.iter().copied().fold(elements[row.to as usize]?, join)), row.count))
        };
        match profile.table(kind) {
            Table::Singles(rows) => rows.iter().filter_map(single).collect(),
            Table::Lists(rows) => rows.iter().filter_map(list).collect(),
            Table::Pairs(rows) => rows.iter().filter_map(pair).collect(),
            Table::Named(rows) => rows.iter().map(|(name, count)| (of_type(hash(name)), count)).collect(),
            Table::Values(rows) => {
                let part = |row: &SeenValue| Key::from(row.site.0) << 8 | Key::from(row.class.0);
                rows.iter()
                    .filter_map(|row| Some((of_type(elements[row.method as usize]?.wrapping_add(part(row))), 1)))
                    .collect()
            }
            Table::Sets(_) => unreachable!("{kind} is factored"),
        }
    }

    /// Each of [`Self::features`] with the key of the method that its `to` lies in, or its own if there is none.
    pub fn features_with_methods(&self, profile: &Profile, kind: ProfileType) -> Vec<(Key, Key)> {
        let method_of = |end: u32| {
            self.methods[match kind.ends() {
                Ends::Blocks => self.names.blocks[end as usize].method,
                Ends::Statements => self.names.statements[end as usize].method,
                _ => end,
            } as usize]
        };
        let keys = self.features(profile, kind).into_iter().map(|(key, _)| key);
        match profile.table(kind) {
            Table::Singles(rows) => keys.zip(rows.iter().filter_map(|row| method_of(row.to))).collect(),
            Table::Pairs(rows) => {
                keys.zip(rows.iter().filter_map(|row| method_of(row.from).and(method_of(row.to)))).collect()
            }
            Table::Values(rows) => keys.zip(rows.iter().filter_map(|row| method_of(row.method))).collect(),
            Table::Lists(rows) => {
                let of_program = rows.iter().filter(|row| row.from.iter().all(|&end| method_of(end).is_some()));
                keys.zip(of_program.filter_map(|row| method_of(row.to))).collect()
            }
            Table::Named(_) | Table::Sets(_) => keys.map(|key| (key, key)).collect(),
        }
    }
}

fn hash(name: &str) -> Key {
    xxh3_128_with_seed(name.as_bytes(), 0)
}

fn join(first: Key, second: Key) -> Key {
    xxh3_128_with_seed([first.to_le_bytes(), second.to_le_bytes()].as_flattened(), 1)
}
