//! What the reports' and the studies' words for people share.

use std::fmt::Display;

/// `text` with a capital.
pub(crate) fn capitalised(text: impl Display) -> String {
    let text = text.to_string();
    text.chars().take(1).flat_map(char::to_uppercase).chain(text.chars().skip(1)).collect()
}
