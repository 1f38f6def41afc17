//! The parts of the generator that the crate `kit-import` builds on. They are not meant for a project's own code.

pub use crate::files::normalize;
pub use crate::import::Options;
pub use crate::inventory::{Kind, names as existing_names};
pub use crate::new::argument::Argument;
pub use crate::new::blueprint::{Blueprint, Hints, Struct};
pub use crate::new::description::{Description, is_visible};
pub use crate::new::draft::{Draft, say_missing_secrets};
pub use crate::new::questions::{ask, require_terminal};
pub use crate::new::types::Enum;
pub use crate::new::{http, names};
