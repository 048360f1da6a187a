//! The `named_enum!` macro, for enums whose variants users write by name.

/// Declares an enum whose variants have the same names on the command line, in a cases file and in
/// a case's name. An unknown name lists the known ones.
macro_rules! named_enum {
    ($type:ident, $what:literal { $($variant:ident = $name:literal),* $(,)? }) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Deserialize)]
        #[serde(try_from = "String")]
        pub enum $type { $($variant),* }

        impl $type {
            #[allow(dead_code, reason = "not every such enum is gone through whole")]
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
