//! A profile's features as numbers that mean the same in every test.

use az::WrappingAs;
use difa_model::{Block, Method, Names, PairCount, Place, Profile, ProfileType, Statement, Variable};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

pub type Key = u64;

/// Quicker than hashing again, as a suite has millions of features.
pub fn combined(first: Key, second: u64) -> Key {
    let product =
        u128::from(first ^ 0x2545_F491_4F6C_DD1D) * u128::from(second.wrapping_mul(2) ^ 0x9E37_79B9_7F4A_7C15);
    (product >> 64) as u64 ^ product.wrapping_as::<u64>()
}

pub struct Keys<'p> {
    profile: &'p Profile,
    names: &'p Names,
    pub methods: Vec<Key>,
}

impl<'p> Keys<'p> {
    pub fn of(profile: &'p Profile) -> Self {
        let names = &profile.names;
        let classes: Vec<_> = names.classes.iter().map(|class| xxh3_64(class.name.as_bytes())).collect();
        let key = |it: &Method| xxh3_64_with_seed(it.signature.as_bytes(), classes[it.class as usize]);
        Self { profile, names, methods: names.methods.iter().map(key).collect() }
    }

    pub fn block(&self, block: u32) -> Key {
        let Block { method, offset } = self.names.blocks[block as usize];
        combined(self.methods[method as usize], offset.into())
    }

    pub fn statement(&self, Statement { method, place }: Statement) -> Key {
        let place = match place {
            Place::Entry => 1 << 16,
            Place::Line(line) => 2 << 16 | u64::from(line),
            Place::Block(offset) => 3 << 16 | u64::from(offset),
        };
        combined(self.methods[method as usize], place)
    }

    /// The rows of `bbe` or `dup`.
    pub fn pairs(&self, kind: ProfileType) -> impl Iterator<Item = (PairCount, Key)> {
        let end = move |end: u32| match kind {
            ProfileType::Bbe => self.block(end),
            _ => self.statement(self.names.statements[end as usize]),
        };
        self.profile.pairs(kind).iter().map(move |&row| (row, combined(end(row.from), end(row.to))))
    }

    /// Each once. Statements come only with def-use pairs, as the measure for those among the tests that have them.
    pub fn all(&self) -> impl Iterator<Item = Key> {
        let statements = self.names.statements.iter().filter(|_| !self.profile.pairs(ProfileType::Dup).is_empty());
        let pairs = [ProfileType::Bbe, ProfileType::Dup].into_iter().flat_map(|kind| self.pairs(kind)).map(|it| it.1);
        self.methods
            .iter()
            .copied()
            .chain(difa_model::numbers(&self.names.blocks).map(|it| self.block(it)))
            .chain(pairs)
            .chain(statements.map(|&it| self.statement(it)))
    }

    /// Calls `visit` with the variable that is written and the key, for each flow between variables of the program.
    pub fn for_each_flow(&self, mut visit: impl FnMut(u32, Key)) {
        let key = |(variable, name): (u32, &Variable)| {
            let is_test_code = match *name {
                Variable::Local { method, .. } => self.names.class_of(method).is_test_code,
                Variable::Field { is_test_code, .. } => is_test_code,
            };
            (!is_test_code).then(|| xxh3_64(self.names.variable(variable).as_bytes()))
        };
        let variables: Vec<_> = (0..).zip(&self.names.variables).map(key).collect();
        let Ok(()) = self.profile.sets(ProfileType::Ifp).try_for_each_pair(|pair| {
            if let (Some(from), Some(to)) = (variables[pair.from as usize], variables[pair.to as usize]) {
                visit(pair.to, combined(from, to));
            }
            Ok::<_, std::convert::Infallible>(())
        });
    }
}
