//! What is declared of a modelled property, and how.

use crate::conf::Need;
use crate::conf::form::AnyForm;

/// A Hadoop property that Howdah models.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct ModelledProperty {
    /// Its name in the latest Hadoop that has it, then its older names.
    pub names: &'static [&'static str],
    /// Its default in Hadoop 1, 2 and 3; empty where it has none.
    pub defaults: [&'static str; 3],
    /// The clusters on which it has an effect.
    pub applies: Applies,
    /// What it means, in Markdown.
    pub description: &'static str,
    pub(crate) needs: &'static [Need],
    pub(crate) scope: Scope,
}

impl ModelledProperty {
    /// Whether it is a job's, and lies outside the namespaces of HDFS and Spark.
    pub(crate) fn is_of_mapreduce(&self) -> bool {
        self.scope == Scope::Job && !["dfs.", "spark."].iter().any(|family| self.names[0].starts_with(family))
    }
}

/// What a property belongs to. Only one of a job can be set for a single job.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Scope {
    Job,
    Cluster,
    Scheduler,
}

/// The clusters on which a property has an effect.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Applies {
    /// All.
    Always,
    /// Those with MRv1 slots.
    Slots,
    /// Those with YARN containers.
    Containers,
    /// Those with containers, from releases 2.6.5 and 2.7.3.
    ContainersSince273,
    /// Hadoop 1.
    Hadoop1,
    /// Hadoop 2 and 3.
    SinceHadoop2,
    /// Hadoop 3.
    Hadoop3,
    /// Those with containers, from releases 2.10 and 3.0, which brought resource types.
    ResourceTypes,
}

/// A modelled property with the form of its value.
pub(crate) struct Property<F> {
    pub about: ModelledProperty,
    pub form: F,
}

impl<F> Property<F> {
    pub(crate) fn name(&self) -> &'static str {
        self.about.names[0]
    }
}

/// A modelled property of any form.
pub(crate) struct Declared {
    pub about: ModelledProperty,
    pub form: &'static (dyn AnyForm + Sync),
}

/// The properties of one subject.
pub(crate) struct Group {
    pub title: &'static str,
    pub scope: Scope,
    pub properties: &'static [Declared],
}

/// Declares properties, and lists them in `GROUPS`. Each needs jobs, and its comment is its description.
///
/// ```text
/// "Title", Scope {
///     /// Description.
///     CONSTANT = "name" | "old name", form, [three defaults], where it applies, needs [what else it needs];
/// }
/// ```
macro_rules! properties {
    ($($title:literal, $scope:ident {$(
        $(#[doc = $doc:literal])+
        $constant:ident = $($name:literal)|+, $form:ident $(($($bound:expr),*))?, $defaults:expr, $applies:ident
            $(, needs [$($need:ident),+])?;
    )*})*) => {
        $($(pub(crate) const $constant: super::declaration::Property<$form> = super::declaration::Property {
            about: super::declaration::ModelledProperty {
                names: &[$($name),+],
                defaults: $defaults,
                applies: super::declaration::Applies::$applies,
                description: concat!($($doc),+).trim_ascii(),
                needs: &[crate::conf::Need::Jobs $($(, crate::conf::Need::$need)+)?],
                scope: super::declaration::Scope::$scope,
            },
            form: $form $(($($bound),*))?,
        };)*)*
        pub(super) static GROUPS: &[super::declaration::Group] = &[$(super::declaration::Group {
            title: $title,
            scope: super::declaration::Scope::$scope,
            properties: &[$(super::declaration::Declared { about: $constant.about, form: &$constant.form }),*],
        }),*];
    };
}
pub(super) use properties;
