//! Reads `*-site.xml`, a job's `conf.xml` and the files that they include.

use std::path::{Path, PathBuf};

use roxmltree::Node;

use super::{Configuration, Rank, Source, spark_defaults};
use crate::error::InputError;
use crate::io::decode;
use crate::io::text::MAX_FILE;
use crate::io::xml::{XmlFile, text_of};
use crate::units::Bytes;

/// The site files that a MapReduce job and YARN's daemons see, in the order in which they are loaded.
const SITE_FILES: [&str; 6] =
    ["core-site.xml", "hdfs-site.xml", "mapred-site.xml", "yarn-site.xml", "resource-types.xml", "node-resources.xml"];
const MAX_NESTING: usize = 16;
/// Without this, a few files that each include the next many times would take for ever.
const MAX_INCLUDES: usize = 256;

impl Configuration<'_> {
    /// Adds the site files that `folder` holds, and Spark's defaults.
    pub(crate) fn add_site_files(&mut self, folder: &Path) -> Result<(), InputError> {
        let files: Vec<PathBuf> = SITE_FILES.iter().filter_map(|name| decode::find(folder, name)).collect();
        let spark = decode::find(folder, spark_defaults::FILE);
        if files.is_empty() && spark.is_none() {
            return Err(InputError::new(format_args!(
                "holds none of {}, {}",
                SITE_FILES.join(", "),
                spark_defaults::FILE
            ))
            .at(folder.display())
            .remedy("name the folder of Hadoop's configuration, such as etc/hadoop"));
        }
        files.iter().try_for_each(|file| self.add_file(file))?;
        spark.iter().try_for_each(|file| self.add_spark_defaults(file))
    }

    /// Adds the properties of one XML file, which win over those of earlier files.
    pub(crate) fn add_file(&mut self, path: &Path) -> Result<(), InputError> {
        let file = XmlFile::read(path)?;
        let document = file.parse(&["configuration"])?;
        Loader { configuration: self, includes: 0, size: file.size() }.element(&file, document.root_element(), 0)
    }
}

/// A property's `name`, `value` or `final`, unless it is empty. Hadoop 3 also takes them as attributes.
pub(crate) fn field(property: Node<'_, '_>, name: &str) -> Option<String> {
    let element = property.children().rfind(|child| child.tag_name().name().eq_ignore_ascii_case(name));
    element.map(text_of).or_else(|| property.attribute(name).map(String::from)).filter(|text| !text.is_empty())
}

/// Whether a property says that it is only a copy of Hadoop's default, as those of a job's `conf.xml` do.
pub(crate) fn is_hadoops_default(property: Node<'_, '_>) -> bool {
    let origin = property.children().find(|child| child.has_tag_name("source")).map(text_of);
    origin.is_some_and(|file| file.trim().ends_with("-default.xml"))
}

struct Loader<'c, 'a> {
    configuration: &'c mut Configuration<'a>,
    includes: usize,
    /// The text of the file and of all that it has included.
    size: Bytes,
}

impl Loader<'_, '_> {
    fn element(&mut self, file: &XmlFile, element: Node<'_, '_>, depth: usize) -> Result<(), InputError> {
        if depth > MAX_NESTING {
            return Err(file
                .error(element, format_args!("includes and <configuration> elements nest over {MAX_NESTING} deep"))
                .remedy("check that no file includes itself"));
        }
        match element.tag_name().name() {
            "configuration" => self.children(file, element, depth),
            "property" => self.property(file, element),
            "include" => self.include(file, element, depth),
            // Hadoop passes over other elements, but one with fields is a property that would be lost unseen.
            _ if element.first_element_child().is_none() && !element.has_attribute("name") => Ok(()),
            other => Err(file.error(element, format_args!("expected <property>, found <{other}>"))),
        }
    }

    fn children(&mut self, file: &XmlFile, parent: Node<'_, '_>, depth: usize) -> Result<(), InputError> {
        parent.children().filter(Node::is_element).try_for_each(|child| self.element(file, child, depth + 1))
    }

    fn property(&mut self, file: &XmlFile, property: Node<'_, '_>) -> Result<(), InputError> {
        let field = |name| field(property, name);
        let value = field("value");
        let Some(name) = field("name") else {
            return value.map_or(Ok(()), |_| Err(file.error(property, "this <property> has a value but no <name>")));
        };
        let mut tags = property.children().map(|child| child.tag_name().name());
        let is_slip = |tag: &&str| (1..=2).contains(&strsim::osa_distance(&tag.to_lowercase(), "value"));
        if let Some(tag) = tags.find(is_slip).filter(|_| value.is_none()) {
            return Err(file.error(property, format_args!("expected <value>, found <{tag}>")));
        }
        let is_final = field("final").is_some_and(|text| text.trim().eq_ignore_ascii_case("true"));
        let source = Source::new(Rank::Xml, file.place(property));
        let definition = self.configuration.define(name.trim(), value.as_deref(), source);
        definition.is_final = is_final;
        definition.is_hadoops_default = is_hadoops_default(property);
        Ok(())
    }

    fn include(&mut self, file: &XmlFile, include: Node<'_, '_>, depth: usize) -> Result<(), InputError> {
        let href = include.attribute("href").ok_or_else(|| file.error(include, "this include has no href"))?;
        self.includes += 1;
        if self.includes > MAX_INCLUDES {
            return Err(file.error(include, format_args!("more than {MAX_INCLUDES} includes")));
        }
        let local = href.strip_prefix("file://").or_else(|| href.strip_prefix("file:")).unwrap_or(href);
        let path = file.path().parent().unwrap_or(Path::new("")).join(local);
        if path.is_file() {
            let included = XmlFile::read(&path)?;
            self.size += included.size();
            if self.size > MAX_FILE {
                return Err(
                    file.error(include, format_args!("with its includes, the file is over the limit of {MAX_FILE}"))
                );
            }
            let document = included.parse(&["configuration", "property"])?;
            return self.element(&included, document.root_element(), depth + 1);
        }
        // An address may hold a password, before its host or after its path.
        let named = if local.contains("://") { "address".into() } else { format!("`{href}`") };
        match include.children().find(|child| child.tag_name().name() == "fallback") {
            Some(fallback) => self.children(file, fallback, depth),
            None => Err(file
                .error(include, format_args!("the included {named} is not a file on this machine"))
                .remedy("correct the href or add an <xi:fallback/>")),
        }
    }
}
