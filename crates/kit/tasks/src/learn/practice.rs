//! What the tutorial needs in place of the internet: two small APIs, and a stand-in for a model.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

pub fn serve(address: SocketAddr) -> Result<()> {
    ensure!(address.ip().is_loopback(), "the practice server is for this machine only. Try 127.0.0.1:8000.");
    let listener = TcpListener::bind(address).with_context(|| format!("cannot listen on {address}"))?;
    eprintln!("The practice server is at http://{address}. Ctrl-C stops it.");
    for stream in listener.incoming().flatten() {
        std::thread::spawn(move || answer(&stream));
    }
    Ok(())
}

fn answer(mut stream: &TcpStream) -> Result<()> {
    let mut request = BufReader::new(stream.take(1 << 20));
    let head: Vec<String> = (&mut request).lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
    let header = |name: &str| {
        head.iter()
            .filter_map(|line| line.split_once(": "))
            .find(|(key, _)| key.eq_ignore_ascii_case(name))
            .map(|found| found.1)
    };
    let length = header("content-length").unwrap_or("0").parse()?;
    let body: Value = serde_json::from_reader(request.take(length)).unwrap_or_default();

    let ticket = json!({ "id": 7, "status": "open", "title": "The printer is on strike" });
    let (status, reply) = match head.first().and_then(|line| line.split(' ').nth(1)).context("no request")? {
        "/v1/models" => ("200 OK", json!({ "data": [{ "id": "stand-in" }] })),
        "/v1/chat/completions" => ("200 OK", json!({ "choices": [{ "message": stand_in_model(&body) }] })),
        "/rooms" => ("200 OK", rooms_with(0)),
        path if let Some(seats) = path.strip_prefix("/rooms?min_seats=") => ("200 OK", rooms_with(seats.parse()?)),
        "/rooms/attic/bookings" | "/rooms/hall/bookings" => {
            ("201 Created", json!({ "booking": 1, "day": body["day"] }))
        }
        path if path.starts_with("/rooms") => ("404 Not Found", json!({ "error": "no such room" })),
        _ if header("authorization") != Some("Bearer practice-token") => {
            ("401 Unauthorized", json!({ "error": "wrong token" }))
        }
        "/tickets/7" => ("200 OK", ticket),
        "/tickets" | "/tickets?status=open" => ("200 OK", json!([ticket])),
        path if path.starts_with("/tickets?status=") && !path.contains('&') => ("200 OK", json!([])),
        _ => ("404 Not Found", json!({ "error": "no such ticket" })),
    };
    Ok(write!(stream, "HTTP/1.1 {status}\r\ncontent-type: application/json\r\nconnection: close\r\n\r\n{reply}")?)
}

fn rooms_with(least_seats: u64) -> Value {
    let rooms = [("attic", 4), ("hall", 40)].into_iter().filter(|(_, seats)| *seats >= least_seats);
    rooms.map(|(name, seats)| json!({ "name": name, "seats": seats })).collect()
}

fn without_punctuation(word: &str) -> &str {
    word.trim_matches([',', '.', ':', '!', '?', '"', '\'', '`'])
}

/// Imitates a model. It calls the tool that the message names, with the message's last words as the arguments.
fn stand_in_model(request: &Value) -> Value {
    let last = request["messages"].as_array().and_then(|messages| messages.last()).unwrap_or(&Value::Null);
    let text = last["content"].as_str().unwrap_or_default();
    if last["role"] == "tool" {
        return json!({ "content": format!("The tool said {text}") });
    }
    let words: Vec<&str> = text.split_whitespace().map(without_punctuation).filter(|word| *word != "and").collect();
    let mut tools = request["tools"].as_array().into_iter().flatten().map(|tool| &tool["function"]);
    let Some(tool) = tools.find(|tool| words.iter().any(|word| tool["name"] == word.to_lowercase())) else {
        return json!({ "content": "I know no tool for that." });
    };
    let required = tool["parameters"]["required"].as_array().into_iter().flatten().filter_map(Value::as_str);
    let arguments: Value = required.rev().zip(words.into_iter().rev()).collect();
    json!({ "tool_calls": [{ "id": "1", "function": { "name": tool["name"], "arguments": arguments.to_string() } }] })
}
