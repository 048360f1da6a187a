//! One named benchmark of a family.

use photofinish_bench::{Bencher, Stop};

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Family {
    Compressors,
    Indexing,
}

type Body = dyn Fn(&mut Bencher<'_>) -> Result<(), Stop>;

pub struct Case {
    pub name: String,
    pub family: Family,
    /// About the most memory that it will hold at once.
    pub memory: u64,
    /// The cases file that defines it, if it is not built in.
    pub file: Option<String>,
    pub body: Box<Body>,
}

impl Case {
    pub fn new(
        name: String,
        family: Family,
        memory: u64,
        body: impl Fn(&mut Bencher<'_>) -> Result<(), Stop> + 'static,
    ) -> Self {
        Self { name, family, memory, file: None, body: Box::new(body) }
    }
}

/// Fails a case whose result is wrong, however fast it was.
pub(crate) fn check(is_right: bool, what_is_wrong: &str) -> Result<(), Stop> {
    if is_right { Ok(()) } else { Err(Stop::Failed(format!("wrong result: {what_is_wrong}"))) }
}

/// Declares an enum whose variants have the same names on the command line, in a cases file and in
/// a case's name. An unknown name lists the known ones.
macro_rules! named_enum {
    ($(#[$doc:meta])* $type:ident, $what:literal { $($variant:ident = $name:literal),* $(,)? }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Deserialize)]
        #[serde(try_from = "String")]
        pub enum $type { $($variant),* }

        impl $type {
            pub const ALL: &[Self] = &[$(Self::$variant),*];
        }

        impl std::fmt::Display for $type {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.write_str(match self { $(Self::$variant => $name),* })
            }
        }

        impl std::str::FromStr for $type {
            type Err = String;

            fn from_str(text: &str) -> Result<Self, String> {
                match text.trim().to_ascii_lowercase().as_str() {
                    $($name => Ok(Self::$variant),)*
                    _ => Err(format!("unknown {} {text:?}; the known ones are {}", $what, [$($name),*].join(", "))),
                }
            }
        }

        impl TryFrom<String> for $type {
            type Error = String;

            fn try_from(text: String) -> Result<Self, String> {
                text.parse()
            }
        }
    };
}
pub(crate) use named_enum;
