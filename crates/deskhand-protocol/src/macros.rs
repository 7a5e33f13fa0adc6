//! Turns the table in `verbs.rs` into a struct and a `Definition` for each verb, and the enum of them all.

macro_rules! verbs {
    ($($section:literal {$(
        $(#[doc = $about:literal])*
        $verb:ident $name:literal -> $result:ty {$($fields:tt)*} $(.$setting:ident $parameters:tt)*;
    )*})*) => {
        $($(
            $crate::macros::arguments!($(#[doc = $about])* $verb $($fields)*);

            impl $crate::Verb for $verb {
                type Result = $result;

                fn definition() -> &'static $crate::Definition {
                    static DEFINITION: std::sync::LazyLock<$crate::Definition> = std::sync::LazyLock::new(|| {
                        $crate::Definition::new::<$verb>($name, $section, &[$($about),*], $verb::arguments())
                            $(.$setting $parameters)*
                    });
                    &DEFINITION
                }
            }

            impl From<$verb> for Command {
                fn from(verb: $verb) -> Self {
                    Self::$verb(verb)
                }
            }
        )*)*

        /// A verb with its arguments. Selectors and keys are text as the user wrote it.
        #[doc(hidden)]
        #[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
        pub enum Command {
            $($(#[serde(rename = $name)] $verb($verb),)*)*
        }

        impl $crate::Definition {
            pub fn all() -> impl Iterator<Item = &'static Self> {
                [$($(<$verb as $crate::Verb>::definition(),)*)*].into_iter()
            }
        }

        impl Command {
            pub fn definition(&self) -> &'static $crate::Definition {
                match self {
                    $($(Self::$verb(_) => <$verb as $crate::Verb>::definition(),)*)*
                }
            }

            /// For each argument in turn, its value if that is a text.
            pub(crate) fn texts(&self) -> Vec<Option<&str>> {
                match self {
                    $($(Self::$verb(verb) => verb.texts(),)*)*
                }
            }

            /// Calls the verb's implementation. A verb that has none does not compile.
            pub fn perform<P, E>(&self, performer: &P) -> Result<Option<$crate::Output>, E>
            where
                $($(P: $crate::Perform<$verb, Error = E>,)*)*
            {
                use $crate::results::VerbResult;
                match self {
                    $($(Self::$verb(verb) => performer.perform(verb).map(VerbResult::into_output),)*)*
                }
            }
        }
    };
}

macro_rules! arguments {
    // The arguments of another verb.
    ($(#[doc = $about:literal])* $verb:ident ..$other:ident) => {
        $(#[doc = $about])*
        #[derive(Clone, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
        pub struct $verb(pub $other);

        impl $verb {
            fn arguments() -> Vec<$crate::Argument> {
                $other::arguments()
            }

            fn texts(&self) -> Vec<Option<&str>> {
                self.0.texts()
            }
        }
    };
    ($(#[doc = $about:literal])* $verb:ident $(
        $(#[doc = $help:literal])*
        $field:ident: $type:ty $(= $default:expr)? $(=> $(.$setting:ident $parameters:tt)+)?,
    )*) => {
        $(#[doc = $about])*
        #[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
        #[serde(rename_all = "camelCase", default, deny_unknown_fields)]
        pub struct $verb {
            $($(#[doc = $help])* pub $field: $type,)*
        }

        impl Default for $verb {
            fn default() -> Self {
                Self { $($field: $crate::macros::or_default!($($default)?),)* }
            }
        }

        impl $verb {
            fn arguments() -> Vec<$crate::Argument> {
                vec![$(
                    $crate::Argument::new(stringify!($field), &[$($help),*], &Self::default().$field)
                        $($(.$setting $parameters)+)?
                ),*]
            }

            fn texts(&self) -> Vec<Option<&str>> {
                vec![$($crate::argument::Field::as_text(&self.$field)),*]
            }
        }
    };
}

macro_rules! or_default {
    () => {
        Default::default()
    };
    ($value:expr) => {
        $value
    };
}

pub(crate) use {arguments, or_default, verbs};
