//! Finds the forecast grid cell that holds a point, and remembers it for a while.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use kit::prelude::*;
use tokio::sync::Mutex;

/// The NWS remaps cells now and then, so an answer must expire.
const LIFETIME: Duration = Duration::from_secs(3600);
const MOST_CACHED: usize = 1000;

#[derive(Clone)]
pub struct Cell {
    /// The office, x and y that make up the forecast's path.
    pub address: Value,
    pub place: Option<String>,
}

#[derive(Default)]
pub struct Cache(Mutex<HashMap<[String; 2], (Instant, Cell)>>);

impl Cache {
    pub async fn cell_at(&self, call: &Call, latitude: f64, longitude: f64) -> Result<Cell> {
        // The NWS takes at most four decimals, and redirects trailing zeros.
        let point = [latitude, longitude].map(|degrees| ((degrees * 1e4).round() / 1e4 + 0.0).to_string());
        if let Some((found, cell)) = self.0.lock().await.get(&point)
            && found.elapsed() < LIFETIME
        {
            return Ok(cell.clone());
        }
        let cell = look_up(call, &point).await?;
        let mut cells = self.0.lock().await;
        if cells.len() >= MOST_CACHED {
            cells.clear();
        }
        cells.insert(point, (Instant::now(), cell.clone()));
        Ok(cell)
    }
}

async fn look_up(call: &Call, [lat, lon]: &[String; 2]) -> Result<Cell> {
    let reply: Value = crate::nws::get(call, "/points/{lat},{lon}", &json!({ "lat": lat, "lon": lon })).await?;
    let point = &reply["properties"];
    if ["gridId", "gridX", "gridY"].iter().any(|part| point[part].is_null()) {
        bail!("The National Weather Service has no forecast for that point. Choose one on land nearby.");
    }
    let nearby = &point["relativeLocation"]["properties"];
    let place = nearby["city"].as_str().zip(nearby["state"].as_str());
    Ok(Cell {
        // The reply also has a ready-made URL. Following it would leave the configured base URL.
        address: json!({ "office": point["gridId"], "x": point["gridX"], "y": point["gridY"] }),
        place: place.map(|(city, state)| format!("{city}, {state}")),
    })
}
