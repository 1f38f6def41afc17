//! `new-tool`, `new-prompt` and `new-resource`. Each writes one file, and mounts it in its crate.

pub mod argument;
pub mod blueprint;
pub mod description;
pub mod draft;
mod endpoint;
pub mod http;
mod literal;
pub mod names;
pub mod options;
pub mod prompt;
pub mod questions;
mod render;
pub mod resource;
mod settings;
pub mod tool;
pub mod types;
