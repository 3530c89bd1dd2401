//! The ways in which the agent hears of a use of something besides code.

use difa_model::{Access, Input, STARTS_PROCESS};

/// In the order of `DifaInputs.java`.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Use {
    Opened,
    LookedFor,
    Listed,
    Written,
    Property,
    AllProperties,
    Variable,
    VariableNames,
    AllVariables,
    Fields,
    Methods,
    Lines,
    /// Its name is its number, if `run` follows it.
    Process,
    NativeLibrary,
    Exit,
    Connection,
    /// Of a jar's entry. Its name is the entry's, a tab and the jar's.
    Unpacked,
    Stamp,
}

impl Use {
    pub const ALL: [Self; 18] = {
        use Use::*;
        [
            Opened,
            LookedFor,
            Listed,
            Written,
            Property,
            AllProperties,
            Variable,
            VariableNames,
            AllVariables,
            Fields,
            Methods,
            Lines,
            Process,
            NativeLibrary,
            Exit,
            Connection,
            Unpacked,
            Stamp,
        ]
    };

    /// For a use of a file.
    pub(super) fn access(self) -> Option<Access> {
        [Access::Opened, Access::LookedFor, Access::Listed, Access::Opened].get(self as usize).copied()
    }

    pub(super) fn is_of_class(self) -> bool {
        matches!(self, Self::Fields | Self::Methods | Self::Lines)
    }

    /// For a use of anything but a file.
    pub(super) fn input(self, name: &str) -> Option<Input> {
        Some(match self {
            Self::Opened | Self::LookedFor | Self::Listed | Self::Written | Self::Exit => return None,
            Self::Property => Input::Property(name.into()),
            Self::AllProperties => Input::AllProperties,
            Self::Variable => Input::Variable(name.into()),
            Self::VariableNames => Input::VariableNames,
            Self::AllVariables => Input::AllVariables,
            Self::Fields => Input::Fields(name.into()),
            Self::Methods => Input::Methods(name.into()),
            Self::Lines => name.split_once(' ').map(|(class, method)| Input::Lines(class.into(), method.into()))?,
            Self::Connection => Input::Connection,
            Self::Unpacked | Self::Stamp => {
                name.split_once('\t').map(|(file, key)| Input::Entries(file.into(), key.into()))?
            }
            Self::Process => name.parse().map_or(Input::Unseen(STARTS_PROCESS.into()), Input::Process),
            Self::NativeLibrary => Input::Unseen("loads native code".into()),
        })
    }
}
