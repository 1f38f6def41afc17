//! The fixtures that the official conformance suite expects, served by the kit's own registry and
//! HTTP stack. It takes `mcp-http-server`'s flags.
#![allow(deprecated, reason = "the suite still tests sampling, roots and logging")]

mod content;
mod deprecated;
mod questions;

use clap::Parser;
use kit::{Mount, Server};

pub struct State;

fn main() {
    kit::runtime::run(async {
        let options = http_server::Options::parse();
        kit::log::start(options.log_json);
        let mount = Mount::new("fixtures", State).with(State::question_tools()).with(State::deprecated_tools());
        let server = Server::builder("conformance", "0").mount(content::add_to(mount)).build()?;
        http_server::serve(options, server, deprecated::Wrapper).await
    })
}
