//! An XML file whose elements know their line.

use std::fmt::Display;
use std::path::{Path, PathBuf};

use encoding_rs::{Encoding, UTF_8};
use roxmltree::{Document, Node, ParsingOptions};

use super::text::{self, Lines};
use crate::error::InputError;
use crate::units::Bytes;

const MAX_NODES: u32 = 2_000_000;

/// The text of an XML file, kept so that a parsed document can borrow it.
pub(crate) struct XmlFile {
    path: PathBuf,
    text: String,
    lines: Lines,
    /// How many lines of the file come before the text.
    lines_before: usize,
}

impl XmlFile {
    pub(crate) fn read(path: &Path) -> Result<Self, InputError> {
        let text = String::from_utf8(text::read_bytes(path)?).unwrap_or_else(|error| {
            declared_encoding(error.as_bytes()).unwrap_or(UTF_8).decode_without_bom_handling(error.as_bytes()).0.into()
        });
        Ok(Self::within(path, 1, text))
    }

    /// A document that starts on `line` of a file.
    pub(crate) fn within(path: &Path, line: usize, mut text: String) -> Self {
        // Pasting puts blanks or a licence before the declaration, which XML forbids. The document starts after them.
        let has_no_element =
            |&start: &usize| matches!(Document::parse(&text[..start]), Err(roxmltree::Error::NoRootNode));
        let start = text.find("<?xml ").filter(has_no_element).unwrap_or(0);
        let lines_before = line.saturating_sub(1) + text.drain(..start).filter(|&c| c == '\n').count();
        Self { path: path.to_owned(), lines: Lines::of(&text), lines_before, text }
    }

    pub(crate) fn path(&self) -> &Path {
        &self.path
    }

    /// The length of its text.
    pub(crate) fn size(&self) -> Bytes {
        Bytes(self.text.len() as u64)
    }

    /// Parses the file, whose outermost element must have one of the names in `roots`.
    pub(crate) fn parse(&self, roots: &[&str]) -> Result<Document<'_>, InputError> {
        // A few entities can expand to any amount of text, so a document type may declare none.
        let doctype = self.text.find("<!DOCTYPE");
        if let Some(offset) = doctype.and_then(|start| Some(start + self.text[start..].find("<!ENTITY")?)) {
            return Err(InputError::new("XML entities are not supported")
                .at_line(&self.path, self.lines_before + self.lines.at(offset))
                .remedy("use ${...} or <xi:include> instead"));
        }
        let options = ParsingOptions { allow_dtd: true, nodes_limit: MAX_NODES, ..ParsingOptions::default() };
        let document = Document::parse_with_options(&self.text, options).map_err(|error| {
            let line = match error {
                // These carry no position: the file stopped too soon.
                roxmltree::Error::UnclosedRootNode | roxmltree::Error::UnexpectedEndOfStream => {
                    self.lines.at(self.text.trim_end().len())
                }
                _ => error.pos().row as usize,
            };
            InputError::new(format_args!("malformed XML: {}", fault(&error)))
                .at_line(&self.path, self.lines_before + line)
        })?;
        let root = document.root_element();
        match root.tag_name().name() {
            name if roots.contains(&name) => Ok(document),
            name => Err(self.error(root, format_args!("expected <{}>, found <{name}>", roots.join("> or <")))),
        }
    }

    /// The file and line of `node`, as `path:line`.
    pub(crate) fn place(&self, node: Node<'_, '_>) -> String {
        format!("{}:{}", self.path.display(), self.lines_before + self.lines.at(node.range().start))
    }

    /// An error at the line of `node`.
    pub(crate) fn error(&self, node: Node<'_, '_>, cause: impl Display) -> InputError {
        InputError::new(cause).at(self.place(node))
    }
}

/// What the parser found wrong, without the text that it would quote: a `&` or `<` in a password makes a name of
/// what follows.
fn fault(error: &roxmltree::Error) -> String {
    use roxmltree::Error::*;
    let cause = match error {
        UnknownEntityReference(..) | MalformedEntityReference(_) => "a `&` that is not written as `&amp;`",
        UnexpectedCloseTag(..) => "a closing tag that does not match the open element",
        UnknownNamespace(..) => "a prefix that no `xmlns:` declares",
        DuplicatedAttribute(..) | DuplicatedNamespace(..) => "an attribute that is given twice",
        InvalidChar(..) | InvalidChar2(..) => "a broken tag, or a `<` that is not written as `&lt;`,",
        _ => return error.to_string(),
    };
    format!("{cause} at column {}", error.pos().col)
}

/// The encoding that a document's declaration names. One that can be read as ASCII is not UTF-16.
fn declared_encoding(document: &[u8]) -> Option<&'static Encoding> {
    let declaration = document.trim_ascii_start().strip_prefix(b"<?xml")?.split(|&byte| byte == b'>').next()?;
    let rest = &declaration[memchr::memmem::find(declaration, b"encoding")?..];
    Encoding::for_label(rest.split(|byte| b"\"'".contains(byte)).nth(1)?).map(Encoding::output_encoding)
}

/// The text directly inside an element, without the comments that may interrupt it.
pub(crate) fn text_of(element: Node<'_, '_>) -> String {
    element.children().filter(Node::is_text).filter_map(|node| node.text()).collect()
}

/// Text as an element or an attribute holds it.
pub(crate) fn escaped(text: &str) -> String {
    let text = text.replace(char::is_control, " ");
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}
