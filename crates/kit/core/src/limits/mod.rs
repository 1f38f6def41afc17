//! What a transport uses to keep the server's memory within bounds.

mod capacity;
mod weight;

pub use capacity::{Busy, Capacity, Permit, wait_for_room};
pub(crate) use weight::{Scan, Weight};

const SHORT_MESSAGE_BYTES: usize = 2048;

/// Looks a message over before rmcp parses it, and gives the memory that handling it may take.
/// The error is a sentence for the client.
///
/// It also turns `"arguments": null`, which some clients send and rmcp refuses, into an empty object.
pub fn inspect(message: &mut [u8]) -> Result<usize, String> {
    // An ordinary message fits the memory that comes with its slot, and needs no closer look.
    if message.len() < SHORT_MESSAGE_BYTES && memchr::memmem::find(message, b"null").is_none() {
        let most = Scan::most_memory(message);
        if most <= capacity::FREE_BYTES {
            return Ok(most);
        }
    }
    let scan = Scan::of(message);
    if let Some(excess) = scan.weight.excess() {
        return Err(format!("The message {excess}."));
    }
    if let Some(start) = scan.null_arguments {
        message[start..start + 4].copy_from_slice(b"{  }");
    }
    Ok(scan.memory())
}
