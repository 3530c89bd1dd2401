//! Sets of profile types, as users type them and as files store them.

use crate::Detail;
use crate::ProfileType;
use serde::de::{Error, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use std::{fmt, str::FromStr};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct ProfileTypes(u32);

const _: () = assert!(ProfileType::ALL.len() <= ProfileTypes::CAPACITY);

impl Detail {
    pub fn needed_for(types: ProfileTypes) -> Self {
        types.iter().filter_map(|kind| kind.description().detail).max().unwrap_or(Self::Calls)
    }
}

impl ProfileTypes {
    pub const CAPACITY: usize = u32::BITS as usize;
    pub const NONE: Self = Self(0);
    /// What these two names mean is fixed for good.
    pub const BASIC: Self = Self::up_to(ProfileType::Dup);
    pub const FULL: Self = Self::up_to(ProfileType::Slicep);

    const fn up_to(last: ProfileType) -> Self {
        Self(u32::MAX >> (u32::BITS - 1 - last as u32))
    }

    pub fn all() -> Self {
        ProfileType::ALL.into_iter().collect()
    }

    /// Those that come from a JVM.
    pub fn collectable() -> Self {
        ProfileType::ALL.into_iter().filter(|kind| kind.description().detail.is_some()).collect()
    }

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

    /// For a sentence: `mc, mcp, bb`.
    pub fn listed(self) -> String {
        self.to_string().replace(',', ", ")
    }
}

impl From<ProfileType> for ProfileTypes {
    fn from(kind: ProfileType) -> Self {
        Self(1 << kind as u32)
    }
}

impl FromIterator<ProfileType> for ProfileTypes {
    fn from_iter<I: IntoIterator<Item = ProfileType>>(kinds: I) -> Self {
        kinds.into_iter().map(Self::from).fold(Self::NONE, Self::union)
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
    #[error("`{0}` is not a profile type: choose from {all}, basic and full", all = ProfileTypes::all().listed())]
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

/// A set of the first eight types is one byte. Any other is a zero, which no stored set of those is, and then its bits.
impl Serialize for ProfileTypes {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match u8::try_from(self.0) {
            Ok(byte @ 1..) => (byte,).serialize(serializer),
            _ => (0u8, self.0).serialize(serializer),
        }
    }
}

impl<'de> Deserialize<'de> for ProfileTypes {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_tuple(2, StoredTypes)
    }
}

struct StoredTypes;

impl<'de> Visitor<'de> for StoredTypes {
    type Value = ProfileTypes;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a set of profile types")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut parts: A) -> Result<ProfileTypes, A::Error> {
        let bits = match parts.next_element::<u8>()? {
            Some(0) => parts.next_element()?,
            byte => byte.map(u32::from),
        };
        bits.map(ProfileTypes).ok_or_else(|| A::Error::invalid_length(0, &self))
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

    #[test]
    fn the_first_eight_types_are_stored_as_one_byte_and_later_ones_have_room() {
        assert_eq!(postcard::to_stdvec(&ProfileTypes(0b1000_0100)).unwrap(), [0b1000_0100]);
        for bits in [0, 1, 255, 256, 1 << 31 | 5] {
            let bytes = postcard::to_stdvec(&(ProfileTypes(bits), 7u8)).unwrap();
            assert_eq!(postcard::from_bytes::<(ProfileTypes, u8)>(&bytes).unwrap(), (ProfileTypes(bits), 7));
        }
    }
}
