//! Estimates the memory that a JSON message will take, before any of it is parsed.

/// The most values in one message, and how many of them may be objects.
pub const MOST_VALUES: usize = 100_000;
pub const MOST_OBJECTS: usize = 20_000;

// Measured costs, with the copies that are made between the socket and the tool.
const COST_OF_A_BYTE: usize = 5;
const COST_OF_A_VALUE: usize = 280;
const COST_OF_AN_OBJECT: usize = 2000;

/// How much there is in a piece of JSON text.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Weight {
    values: usize,
    objects: usize,
}

/// What one pass over a message finds.
#[derive(Debug, Default)]
pub struct Scan {
    pub weight: Weight,
    /// What its strings would add, if they turned out to be JSON text for a list or an object.
    quoted: Weight,
    bytes: usize,
    /// Where the `null` of `"arguments": null` begins.
    pub null_arguments: Option<usize>,
}

impl Weight {
    pub fn add(&mut self, other: Self) {
        self.values += other.values;
        self.objects += other.objects;
    }

    /// The end of a sentence that says which limit is passed, if one is.
    pub fn excess(self) -> Option<String> {
        let (limit, what) = match self {
            Self { objects, .. } if objects > MOST_OBJECTS => (MOST_OBJECTS, "objects"),
            Self { values, .. } if values > MOST_VALUES => (MOST_VALUES, "values"),
            _ => return None,
        };
        Some(format!("holds more than {limit} JSON {what}. Send the data in several smaller calls"))
    }

    /// Every value but the first follows a comma or an opening bracket.
    fn count(&mut self, byte: u8) {
        self.values += usize::from(matches!(byte, b',' | b'[' | b'{'));
        self.objects += usize::from(byte == b'{');
    }

    fn memory(self) -> usize {
        self.values.min(MOST_VALUES) * COST_OF_A_VALUE + self.objects.min(MOST_OBJECTS) * COST_OF_AN_OBJECT
    }
}

impl Scan {
    pub fn of(json: &[u8]) -> Self {
        let mut scan = Self { bytes: json.len(), ..Self::default() };
        let (mut position, mut depth, mut last_string) = (0, 0_usize, &json[..0]);
        while let Some(&byte) = json.get(position) {
            scan.weight.count(byte);
            match byte {
                b'{' | b'[' => depth += 1,
                b'}' | b']' => depth = depth.saturating_sub(1),
                b'"' => {
                    last_string = string_at(&json[position + 1..]);
                    position += last_string.len() + 1;
                    if memchr::memchr2(b'[', b'{', last_string).is_some() {
                        last_string.iter().for_each(|byte| scan.quoted.count(*byte));
                    }
                }
                b'n' if depth == 2 && last_string == b"arguments" && json[position..].starts_with(b"null") => {
                    let is_its_value = json[..position].trim_ascii_end().ends_with(b":");
                    scan.null_arguments = is_its_value.then_some(position);
                }
                _ => {}
            }
            position += 1;
        }
        scan
    }

    /// No less than [`Self::memory`]. It is quicker for a short message, because it does not look for strings.
    pub fn most_memory(json: &[u8]) -> usize {
        let mut weight = Weight::default();
        memchr::memchr3_iter(b',', b'[', b'{', json).for_each(|position| weight.count(json[position]));
        Self { weight, bytes: json.len(), ..Self::default() }.memory()
    }

    /// The memory that handling the message may take, in bytes.
    pub fn memory(&self) -> usize {
        self.bytes * COST_OF_A_BYTE + self.weight.memory() + self.quoted.memory()
    }
}

/// The raw text up to the next quote that is not escaped.
fn string_at(text: &[u8]) -> &[u8] {
    let mut end = 0;
    while let Some(skipped) = text.get(end..).and_then(|rest| memchr::memchr2(b'"', b'\\', rest)) {
        end += skipped;
        if text[end] == b'"' {
            return &text[..end];
        }
        end += 2;
    }
    text
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::json;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(14), ..Default::default() })]

        #[test]
        fn what_is_inside_a_string_is_not_counted(texts in prop::collection::vec(r#"[\\"{\[,:東]{0,6}"#, 1..9)) {
            let rows: Vec<_> = texts.iter().map(|text| json!({ text: text })).collect();
            let weight = Scan::of(json!(rows).to_string().as_bytes()).weight;
            prop_assert_eq!(weight, Weight { values: 2 * rows.len(), objects: rows.len() });
        }

        #[test]
        fn any_bytes_can_be_scanned(text in r#"[\\"{}\[\],:n]{0,12}"#) {
            let scan = Scan::of(text.as_bytes());
            prop_assert!(scan.weight.values <= text.len());
            prop_assert!(scan.memory() <= Scan::most_memory(text.as_bytes()));
        }
    }

    #[test]
    fn only_the_null_that_stands_for_all_arguments_is_found() {
        assert_eq!(Scan::of(br#"{"params":{"arguments" : null}}"#).null_arguments, Some(25));
        for other in [r#"{"params":{"arguments":{"arguments":null}}}"#, r#"{"params":["arguments",null]}"#] {
            assert_eq!(Scan::of(other.as_bytes()).null_arguments, None);
        }
    }
}
