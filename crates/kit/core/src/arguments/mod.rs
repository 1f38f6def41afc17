//! A call's arguments, on their way from JSON to the tool's own types.

mod aliases;
mod checker;
mod convert;
mod deserialize;
mod effort;
mod parameters;
mod walk;

pub(crate) use aliases::ALIAS_LIST;
pub(crate) use checker::Checker;
pub(crate) use deserialize::{MISTAKES_HEADING, deserialize};
pub use parameters::Parameters;
pub(crate) use parameters::schema_of;
