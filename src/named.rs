//! Gives enum variants the names by which they appear in specs, on the command line and in tables.
//! `learner` and `spec` declare most such enums; `spec` and `report` read and write the names.

/// An enum whose variants can be listed and named.
pub trait Named: Copy + PartialEq + 'static {
    const ALL: &[Self];

    fn name(self) -> &'static str;

    fn from_name(name: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|variant| variant.name() == name)
    }

    fn names() -> Vec<&'static str> {
        Self::ALL.iter().map(|variant| variant.name()).collect()
    }
}

/// The `known` word that is most like an unknown one, if any is near.
pub fn nearest_name<'a>(found: &str, known: &[&'a str]) -> Option<&'a str> {
    let found = found.to_lowercase();
    let distance = |name: &&str| strsim::damerau_levenshtein(&found, &name.to_lowercase());
    known.iter().copied().min_by_key(distance).filter(|name| 3 * distance(name) <= name.len())
}

/// A hint for an unknown word: the nearest `known` word, or else a list of them.
pub fn advice(found: &str, known: &[&str]) -> String {
    const MOST_LISTED: usize = 64;
    match nearest_name(found, known) {
        Some(name) => format!("did you mean `{name}`?"),
        None if known.len() > MOST_LISTED => format!("the first are {}", known[..5].join(", ")),
        None => format!("expected one of {}", known.join(", ")),
    }
}

/// Declares an enum together with its [`Named`] table, so that the two cannot disagree.
macro_rules! named_enum {
    (
        $(#[$attribute:meta])*
        $visibility:vis enum $type:ident {
            $($(#[$variant_attribute:meta])* $variant:ident = $name:literal,)+
        }
    ) => {
        $(#[$attribute])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
        $visibility enum $type {
            $($(#[$variant_attribute])* #[serde(rename = $name)] $variant,)+
        }

        impl $crate::named::Named for $type {
            const ALL: &[Self] = &[$(Self::$variant),+];

            fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)+
                }
            }
        }

        impl std::fmt::Display for $type {
            fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                formatter.pad($crate::named::Named::name(*self))
            }
        }
    };
}

pub(crate) use named_enum;
