use serde::{Deserialize, Serialize};
use std::{fmt, str::FromStr};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum ProfileType {
    Mc,
    Mcp,
    Bb,
    Bbe,
    Dup,
    Ifp,
    Slicep,
    Imported,
}

impl ProfileType {
    pub const ALL: [Self; 8] =
        [Self::Mc, Self::Mcp, Self::Bb, Self::Bbe, Self::Dup, Self::Ifp, Self::Slicep, Self::Imported];

    pub fn name(self) -> &'static str {
        ["mc", "mcp", "bb", "bbe", "dup", "ifp", "slicep", "imported"][self as usize]
    }
}

impl fmt::Display for ProfileType {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.pad(self.name())
    }
}

/// A set of profile types.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct ProfileTypes(u8);

impl ProfileTypes {
    pub const NONE: Self = Self(0);
    pub const BASIC: Self = Self(0b1_1111);
    pub const FULL: Self = Self(0b111_1111);

    pub fn contains(self, kind: ProfileType) -> bool {
        self.0 & Self::from(kind).0 != 0
    }

    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    pub fn union(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub fn intersection(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }

    pub fn without(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }

    pub fn iter(self) -> impl Iterator<Item = ProfileType> {
        ProfileType::ALL.into_iter().filter(move |&kind| self.contains(kind))
    }
}

impl From<ProfileType> for ProfileTypes {
    fn from(kind: ProfileType) -> Self {
        Self(1 << kind as u8)
    }
}

impl fmt::Display for ProfileTypes {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.pad(&self.iter().map(ProfileType::name).collect::<Vec<_>>().join(","))
    }
}

#[derive(Debug, thiserror::Error)]
pub enum UnknownProfileType {
    #[error("`all` is ambiguous: say `basic` (mc, mcp, bb, bbe and dup: the literature's ALL) or `full` (all seven)")]
    Ambiguous,
    #[error("`{0}` is not a profile type: choose from mc, mcp, bb, bbe, dup, ifp, slicep, imported, basic and full")]
    Unknown(String),
}

impl FromStr for ProfileTypes {
    type Err = UnknownProfileType;

    /// Commas separate types on the command line, and colons in agent options.
    fn from_str(list: &str) -> Result<Self, Self::Err> {
        let mut types = Self::NONE;
        for word in list.split([',', ':']).map(str::trim).filter(|word| !word.is_empty()) {
            types = types.union(match word.to_ascii_lowercase().as_str() {
                "basic" => Self::BASIC,
                "full" => Self::FULL,
                "all" => return Err(UnknownProfileType::Ambiguous),
                name => (ProfileType::ALL.into_iter().find(|kind| kind.name() == name))
                    .ok_or_else(|| UnknownProfileType::Unknown(word.to_owned()))?
                    .into(),
            });
        }
        if types.is_empty() { Err(UnknownProfileType::Unknown(list.to_owned())) } else { Ok(types) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_lists_as_people_type_them() {
        assert_eq!("Basic, SliceP:ifp,".parse::<ProfileTypes>().unwrap(), ProfileTypes::FULL);
        assert!(matches!("ALL".parse::<ProfileTypes>(), Err(UnknownProfileType::Ambiguous)));
        assert!(matches!("".parse::<ProfileTypes>(), Err(UnknownProfileType::Unknown(_))));
    }
}
