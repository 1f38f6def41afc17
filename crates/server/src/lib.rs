//! The server's identity, and the one list of the tool crates that it serves.

use kit::{Builder, Server};

pub const NAME: &str = include_str!("../name.txt").trim_ascii();

pub fn builder() -> Builder {
    Server::builder(NAME, env!("CARGO_PKG_VERSION")).mount(tools_hello::mount()).mount(tools_weather::mount())
}
