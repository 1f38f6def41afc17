//! What the servers, the client and xtask all know about a project.
//!
//! It depends on neither rmcp nor tokio, so that xtask builds quickly. The features `colour` and `hosts`
//! add the modules `colour`, `hosts` and `token`, which the servers do not need.
#![warn(missing_docs)]

pub mod address;
mod cargo;
#[cfg(feature = "colour")]
pub mod colour;
pub mod describe;
mod env_file;
mod envelope;
mod files;
#[cfg(feature = "hosts")]
pub mod hosts;
mod project;
#[cfg(feature = "hosts")]
pub mod token;

pub use cargo::{
    LAUNCHER, Profile, QUIET_WITH_PROGRESS, SERVER_BINARY, SERVER_PACKAGE, built_binary, clear_cargo_variables,
};
pub use env_file::{EnvFile, given_value};
pub use envelope::Envelope;
pub use files::{children, file_name, files_under, read};
pub use project::Project;
