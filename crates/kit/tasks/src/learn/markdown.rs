//! The code blocks of a page. One that is marked `file=PATH` is text for the reader to save there, and one
//! that is marked `shows=PATH` is what that file holds already.

pub struct Block<'a> {
    /// What follows the opening fence, such as `rust file=src/lib.rs`.
    pub label: &'a str,
    pub text: &'a str,
}

/// `page` must have LF line ends.
pub fn blocks(page: &str) -> impl Iterator<Item = Block<'_>> {
    let fenced = page.split("\n```").skip(1).step_by(2);
    fenced.filter_map(|block| block.split_once('\n')).map(|(label, text)| Block { label, text })
}

impl<'a> Block<'a> {
    pub fn file_to_save(&self) -> Option<&'a str> {
        Some(self.label.split_once(" file=")?.1)
    }

    pub fn file_shown(&self) -> Option<&'a str> {
        Some(self.label.split_once(" shows=")?.1)
    }

    pub fn file(&self) -> Option<&'a str> {
        self.file_to_save().or(self.file_shown())
    }

    /// The text as a file holds it.
    pub fn contents(&self) -> String {
        format!("{}\n", self.text)
    }
}
