//! Keeps the fields of a lane's machines private, and still lets the store write them down.

/// Declares a type with private fields, and its **parts**: a twin whose fields are public. The two
/// convert into each other, and only the store has a use for the twin.
macro_rules! with_parts {
    (
        $(#[$about:meta])*
        pub struct $name:ident in $parts:ident { $($(#[$note:meta])* $field:ident: $type:ty,)* }
    ) => {
        $(#[$about])*
        #[derive(Clone, Debug, Default, PartialEq)]
        pub struct $name { $($(#[$note])* $field: $type,)* }

        #[derive(Clone, Debug, Default, PartialEq)]
        pub struct $parts { $($(#[$note])* pub $field: $type,)* }

        impl From<$parts> for $name {
            fn from($parts { $($field,)* }: $parts) -> $name {
                $name { $($field,)* }
            }
        }

        impl From<$name> for $parts {
            fn from($name { $($field,)* }: $name) -> $parts {
                $parts { $($field,)* }
            }
        }
    };
}
pub(super) use with_parts;
