//! Changes to the text of an XML document, which leave the rest of it as it is.

use std::collections::BTreeMap;
use std::ops::Range;

use roxmltree::{Document, Node};

use crate::io::xml::{escaped, text_of};

const INDENT: &str = "  ";

pub(super) fn element(tag: &str, text: &str) -> String {
    format!("<{tag}>{}</{tag}>", escaped(text))
}

/// An element that holds others, each on its own lines. `attributes` are markup already.
pub(super) fn nested(tag: &str, attributes: &str, children: &[String]) -> String {
    let lines = children.iter().flat_map(|child| child.lines()).fold(String::new(), |all, it| all + INDENT + it + "\n");
    if children.is_empty() { format!("<{tag}{attributes}/>") } else { format!("<{tag}{attributes}>\n{lines}</{tag}>") }
}

pub(super) fn attribute(name: &str, value: &str) -> String {
    format!(" {name}=\"{}\"", escaped(value))
}

/// Whether two values are the same number, or the same list in any order.
pub(super) fn is_same(first: &str, second: &str) -> bool {
    let items = |text: &str| {
        let item = |it: &str| it.trim().parse::<f64>().map_or_else(|_| it.trim().to_owned(), |it| it.to_string());
        std::collections::BTreeSet::from_iter(text.split(',').map(item))
    };
    items(first) == items(second)
}

pub(super) struct Edits<'a, 'input> {
    document: &'a Document<'input>,
    replaced: Vec<(Range<usize>, String)>,
    /// New last children, by where their parent starts.
    added: BTreeMap<usize, (Node<'a, 'input>, Vec<String>)>,
}

impl<'a, 'input> Edits<'a, 'input> {
    pub fn new(document: &'a Document<'input>) -> Self {
        Self { document, replaced: Vec::new(), added: BTreeMap::new() }
    }

    /// Nothing within the node may be changed too.
    pub fn replace(&mut self, node: Node, markup: String) {
        self.replaced.push((node.range(), markup));
    }

    /// Gives an element this text, unless it says the same already.
    pub fn set_text(&mut self, node: Node, text: &str) {
        // In an access list, a space comes before the groups.
        let old = text_of(node);
        if !is_same(&old, text) || text.starts_with(' ') && old != text {
            self.replace(node, element(node.tag_name().name(), text));
        }
    }

    pub fn append(&mut self, parent: Node<'a, 'input>, markup: String) {
        self.added.entry(parent.range().start).or_insert((parent, Vec::new())).1.push(markup);
    }

    /// The new text, with `opening` in place of its declaration.
    pub fn finish(mut self, opening: &str) -> String {
        let text = self.document.input_text();
        for (parent, children) in self.added.into_values() {
            let (range, margin) = (parent.range(), INDENT.repeat(parent.ancestors().count() - 2));
            let lines = children.iter().flat_map(|child| child.lines());
            let lines = lines.fold(String::new(), |all, line| all + "\n" + &margin + INDENT + line) + "\n" + &margin;
            self.replaced.push(match text[range.clone()].rfind("</") {
                Some(close) => (text[..range.start + close].trim_end().len()..range.start + close, lines),
                None => (range.end - "/>".len()..range.end, format!(">{lines}</{}>", parent.tag_name().name())),
            });
        }
        self.replaced.sort_by_key(|(range, _)| (range.start, range.end));
        let declaration = text.find("<?xml ").filter(|&start| start < self.document.root_element().range().start);
        let declared = declaration.and_then(|start| Some(start + text[start..].find("?>")? + "?>".len()));
        let mut done = if text.starts_with(opening) { opening.len() } else { declared.unwrap_or(0) };
        let mut body = String::new();
        for (range, markup) in self.replaced {
            body.extend([&text[done..range.start], &markup]);
            done = range.end;
        }
        body += &text[done..];
        format!("{opening}{}", body.trim_start())
    }
}
