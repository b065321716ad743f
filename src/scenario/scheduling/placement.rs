//! Applies the rules of placement to a job. The first that applies decides.

use std::collections::{BTreeMap, HashMap};
use std::ops::Bound;

use super::Result;
use super::forms::{QueueName, QueuePath, without_dots};
use super::queues::{Queue, Queues};
use super::rules::{
    ANY_GROUP, APPLICATION, Action, Condition, DEFAULT, PRIMARY_GROUP, Pattern, SECONDARY_GROUP, SPECIFIED, USER,
    Undeclared,
};
use crate::conf::Source;
use crate::hadoop::scheduler::Order;
use crate::scenario::form::Form;
use crate::scenario::record::Record;
use crate::scenario::spelling::nearest;
use crate::workload::Job;

/// The queue that a job asks for. Hadoop gives `default` to each that asks for none, and only `root.default` insists.
pub(super) fn asked_queue(job: &Job) -> Option<&str> {
    job.queue.as_deref().filter(|name| *name != "default")
}

/// Applies the rules to jobs in turn, and makes the queues that they need.
pub(super) struct Placer<'a> {
    queues: &'a mut Queues,
    /// Capacity knows a queue by the last part of its path, where no other has the same.
    by_last_name: HashMap<String, Option<QueuePath>>,
    made: u32,
    record: &'a Record,
}

impl<'a> Placer<'a> {
    pub fn new(queues: &'a mut Queues, record: &'a Record) -> Self {
        let paths: Vec<_> = queues.declared.keys().cloned().collect();
        let mut placer = Self { queues, by_last_name: HashMap::new(), made: 0, record };
        paths.into_iter().for_each(|path| placer.learn_last_name(path));
        placer
    }

    fn learn_last_name(&mut self, path: QueuePath) {
        if let Some(last) = path.last() {
            self.by_last_name.entry(last.clone()).and_modify(|only| *only = None).or_insert(Some(path));
        }
    }

    /// How many queues have been made. Until that changes, like jobs are placed alike.
    pub fn made(&self) -> u32 {
        self.made
    }

    /// The queues that are there now.
    fn existing(&self) -> &BTreeMap<QueuePath, Queue> {
        &self.queues.declared
    }

    /// Whether a queue is there before any job comes. Fair has its `default` until Hadoop 3.4, and a queue that is
    /// stopped under Fair stands for one that Hadoop declines to make.
    fn is_declared(&self, path: &[String]) -> bool {
        let setup = self.queues.setup;
        self.existing().get(path).is_some_and(|queue| queue.is_declared && !(setup.is_fair && queue.stopped))
            || setup.is_fair && !setup.has_yarn(3, 4) && path == ["default"]
    }

    fn exists(&self, path: &[String]) -> bool {
        self.is_declared(path) || self.existing().get(path).is_some_and(|queue| !queue.is_declared)
    }

    fn is_leaf(&self, path: &[String]) -> bool {
        // A queue's first child comes straight after it.
        let next = self.existing().range::<[String], _>((Bound::Excluded(path), Bound::Unbounded)).next();
        let is_parent = path.is_empty() || self.existing().get(path).is_some_and(|queue| queue.is_parent);
        self.exists(path) && !is_parent && next.is_none_or(|(next, _)| !next.starts_with(path))
    }

    /// The whole path that a name stands for, if any. Capacity's mappings know a first part only as the last name of
    /// one queue. Elsewhere a name is first taken as a whole path.
    fn resolve(&self, Pattern { path, is_rooted }: Pattern, undeclared: Undeclared) -> Option<QueuePath> {
        let flat = vec![without_dots(&path.join("."))];
        let by_last_name = || Some([self.by_last_name.get(path.first()?)?.as_deref()?, &path[1..]].concat());
        match undeclared {
            _ if !self.is_declared(&path) && self.is_declared(&flat) => Some(flat),
            _ if is_rooted => Some(path),
            Undeclared::FromTemplate | Undeclared::NextUnlessMade => by_last_name(),
            // That rule is Capacity's, and keeps its short names under any policy.
            _ if undeclared != Undeclared::Refuse && !self.queues.setup.is_capacity => Some(path),
            _ if self.exists(&path[..1]) => Some(path),
            _ => by_last_name().or(Some(path)),
        }
    }

    /// A rule's path for one job, or `None` if the job or its user lacks a part of it.
    fn fill(&self, pattern: &Pattern, default: &Pattern, job: &Job, source: &Source) -> Result<Option<Pattern>> {
        let mut filled = Pattern { path: QueuePath::new(), is_rooted: pattern.is_rooted };
        let groups = self.queues.groups_of(&job.user).iter().map(|group| without_dots(group));
        let one = |part: String| Pattern { path: vec![part], is_rooted: false };
        for part in &pattern.path {
            let has_queue = |group: &String| self.has_group_queue(&filled, group);
            let more = match &**part {
                SPECIFIED => {
                    let asked = asked_queue(job).map(Pattern::parse).transpose();
                    asked.map_err(|cause| source.error(format_args!("job `{}`: {cause}", job.name)))?
                }
                DEFAULT => Some(default.clone()),
                USER => Some(one(without_dots(&job.user))),
                APPLICATION => Some(one(without_dots(&job.name))),
                PRIMARY_GROUP => groups.clone().next().map(one),
                SECONDARY_GROUP => groups.clone().skip(1).find(has_queue).map(one),
                ANY_GROUP => groups.clone().find(has_queue).map(one),
                _ => Some(one(part.clone())),
            };
            let Some(more) = more else { return Ok(None) };
            filled.is_rooted |= filled.path.is_empty() && more.is_rooted;
            filled.path.extend(more.path);
        }
        Ok(Some(filled))
    }

    /// Capacity looks for it by its whole path or by its last name, and so finds none below a parent's short name.
    fn has_group_queue(&self, above: &Pattern, group: &str) -> bool {
        let path = [&above.path[..], &[group.into()]].concat();
        match above.is_rooted {
            _ if self.queues.setup.is_fair => self.is_declared(&path),
            true => self.exists(&path),
            false => above.path.is_empty() && self.by_last_name.get(group).is_some_and(Option::is_some),
        }
    }

    /// Whether a mapping may name a queue that is not there: its parent, or one that makes parents too, makes queues.
    fn is_creatable(&self, path: &[String]) -> bool {
        let Some(length) = (0..path.len()).rev().take(2).find(|&length| self.exists(&path[..length])) else {
            return false;
        };
        let is_made_parent = self.existing().get(&path[..length]).is_some_and(|it| !it.is_declared && it.is_parent);
        let template = self.queues.template_for(&path[..=length], true);
        is_made_parent || template.is_some_and(|template| length + 1 == path.len() || !template.is_managed)
    }

    fn accepts(&self, path: &[String], undeclared: Undeclared) -> bool {
        let parent = &path[..path.len().saturating_sub(1)];
        match undeclared {
            Undeclared::Create => true,
            Undeclared::NextRule => self.is_declared(path),
            Undeclared::Refuse => self.existing().contains_key(path) || self.queues.template_for(path, true).is_some(),
            Undeclared::FromTemplate if !self.exists(path) => self.is_creatable(path),
            Undeclared::FromTemplate | Undeclared::NextUnlessMade => self.is_leaf(path),
            Undeclared::Nest => !self.is_leaf(parent),
            Undeclared::NestInDeclared => self.is_declared(parent) && !self.is_leaf(parent),
        }
    }

    /// A job's queue, which is made if need be, or `None` if the job is to be spread. `source` is where the job names
    /// its queue.
    pub fn place(&mut self, job: &Job, source: &Source) -> Result<Option<QueuePath>> {
        let Some((path, undeclared)) = self.choose(job, source)? else { return Ok(None) };
        if !self.existing().contains_key(&path) {
            self.check_new(&path, undeclared, job, source)?;
        }
        for length in 1..=path.len() {
            if !self.existing().contains_key(&path[..length]) {
                self.make(path[..length].to_vec(), length == path.len(), source);
            }
        }
        Ok(Some(path))
    }

    fn check_new(&self, path: &[String], undeclared: Undeclared, job: &Job, source: &Source) -> Result<()> {
        let length = (0..path.len()).rev().find(|&length| self.existing().contains_key(&path[..length])).unwrap_or(0);
        let (above, queue) = (&path[..length], &self.existing()[&path[..length]]);
        // A scenario's own entry may be for a parent whose children placement makes.
        let is_hadoops = self.queues.setup.containers && !queue.source.is_explicit();
        let Queues { setup, usual, .. } = &*self.queues;
        let declines_drf = setup.is_fair
            && setup.has_yarn(3, 0)
            && (usual.settings.order, queue.settings.order) == (Order::Drf, Order::Fair);
        let why = match undeclared {
            _ if self.is_leaf(above) && (is_hadoops || !queue.is_declared) => {
                format!("`{}` is a leaf (see {})", QueueName.show(&above.to_vec()), queue.source)
            }
            _ if is_hadoops && declines_drf => {
                format!("it would be drf, and its parent is not (see {})", queue.source)
            }
            Undeclared::FromTemplate if self.queues.template_for(path, true).is_none() => {
                "no template reaches that deep".into()
            }
            _ => return Ok(()),
        };
        let name = QueueName.show(&path.to_vec());
        let cause = format!("job `{}` is placed in the queue `{name}`, which cannot be made: {why}", job.name);
        Err(source.error(cause).remedy("use another queue, or declare this one"))
    }

    fn make(&mut self, path: QueuePath, is_leaf: bool, source: &Source) {
        let template = self.queues.template_for(&path, is_leaf).cloned();
        if template.is_some() {
            self.learn_last_name(path.clone());
        }
        let parent = &self.existing()[&path[..path.len() - 1]];
        let mut queue = template.unwrap_or_else(|| Queue::under(parent, &self.queues.usual, source));
        (queue.is_parent, queue.position) = (!is_leaf, Some(self.made));
        self.made += 1;
        self.queues.declared.insert(path, queue);
    }

    fn choose(&self, job: &Job, source: &Source) -> Result<Option<(QueuePath, Undeclared)>> {
        let (rules, groups) = (&self.queues.placement, self.queues.groups_of(&job.user));
        let holds = |condition: &Condition| match condition {
            Condition::User(user) => *user == job.user,
            Condition::Group(name) => groups.iter().any(|group| name == "*" || group == name),
            Condition::JobName(name) => *name == job.name,
        };
        let (mut default, mut refuses_unknown) = (Pattern { path: vec!["default".into()], is_rooted: true }, false);
        for rule in &rules.value {
            if groups.is_empty() && rule.reads_groups() {
                let message = "some users have no groups, so rules about groups pass their jobs on";
                self.record.warn(&rules.source, format_args!("{message}; see scheduler.user.groups"));
            }
            let (pattern, undeclared) = match &rule.action {
                _ if !rule.conditions.iter().all(holds) => continue,
                Action::Queue(pattern, undeclared) => (pattern, *undeclared),
                Action::SetDefault(pattern) => {
                    default = self.fill(pattern, &default, job, source)?.unwrap_or(default);
                    continue;
                }
                Action::Spread => {
                    // Capacity finds a `default` that was made for an earlier job.
                    if let Some(Some(path)) = self.by_last_name.get("default")
                        && self.existing().get(path).is_some_and(|queue| !queue.is_declared && !queue.is_parent)
                    {
                        return Ok(Some((path.clone(), Undeclared::Refuse)));
                    }
                    // Spreading is for traces that know no queues. Hadoop refuses a `default` that does not exist.
                    if let Some(name) = job.queue.as_ref().filter(|_| refuses_unknown) {
                        self.report_undeclared(job, "asks for", name, Undeclared::Refuse, source)?;
                    }
                    return Ok(None);
                }
                Action::Reject => break,
            };
            refuses_unknown |= undeclared == Undeclared::Refuse && !self.by_last_name.contains_key("default");
            let filled = self.fill(pattern, &default, job, source)?;
            let Some(path) = filled.and_then(|filled| self.resolve(filled, undeclared)) else { continue };
            let (is_accepted, is_asked) = (self.accepts(&path, undeclared), pattern.path == [SPECIFIED]);
            let is_there = self.existing().contains_key(&path) || self.is_declared(&path);
            let is_foreseen = is_there || is_accepted && self.queues.template_for(&path, true).is_some();
            if !is_foreseen && (is_asked || undeclared == Undeclared::Refuse) {
                let verb = if is_asked { "asks for" } else { "is mapped to" };
                self.report_undeclared(job, verb, &QueueName.show(&path), undeclared, source)?;
            }
            if is_accepted {
                if let Some(why) = self.why_hadoop_rejects(job, pattern, &path, undeclared) {
                    let name = job.queue.as_deref().unwrap_or("default");
                    self.record.warn(source, format_args!("Hadoop would reject jobs that ask for `{name}`: {why}"));
                }
                return Ok(Some((path, undeclared)));
            }
        }
        let cause = format!("the rules of placement at {} give job `{}` no queue", rules.source, job.name);
        Err(source.error(cause).remedy("give the job a declared queue, or change scheduler.placement"))
    }

    /// Why Capacity would not take a job that a rule puts in a queue of its file, since Howdah is less strict about names.
    fn why_hadoop_rejects(&self, job: &Job, rule: &Pattern, path: &[String], undeclared: Undeclared) -> Option<String> {
        let (setup, top) = (self.queues.setup, self.existing().get(path.get(..1)?));
        let is_written = |queue: &Queue| queue.is_declared && queue.source.is_explicit();
        if !setup.is_capacity
            || !setup.containers
            || self.queues.placement.source.is_explicit()
            || top.is_some_and(is_written)
        {
            return None;
        }
        let name = match undeclared {
            Undeclared::Refuse if rule.path == [SPECIFIED] => asked_queue(job)?,
            Undeclared::Create if asked_queue(job).is_none() && rule.path.last()? == "default" => "default",
            _ => return None,
        };
        let whole = format!("root.{}", path.join("."));
        if !self.is_declared(path) && self.queues.template_for(path, true).is_some_and(|template| template.is_managed) {
            Some("only a mapping can put a job in a queue that `auto-create-child-queue` makes".into())
        } else if name.contains('.') && !name.starts_with("root.") {
            Some(format!("it knows a queue only by its last name or its whole path, `{whole}`"))
        } else if undeclared == Undeclared::Refuse && !name.contains('.') && !self.exists(path) {
            Some(format!("it makes a queue only from its whole path, `{whole}`"))
        } else {
            let is_shared = self.by_last_name.get(name).is_some_and(Option::is_none);
            is_shared.then(|| format!("several queues have that name, so it needs the whole path, `{whole}`"))
        }
    }

    fn report_undeclared(
        &self,
        job: &Job,
        verb: &str,
        name: &str,
        undeclared: Undeclared,
        source: &Source,
    ) -> Result<()> {
        let first = self.existing().iter().find(|(path, queue)| !path.is_empty() && queue.declares_queues());
        let others =
            first.map_or_else(String::new, |(_, queue)| format!(" (the queues are declared at {})", queue.source));
        let warn = |outcome| {
            self.record.warn(source, format_args!("the queue `{name}` is not declared{others}, so {outcome}"))
        };
        match undeclared {
            Undeclared::Create if first.is_none() => {}
            Undeclared::Create | Undeclared::Nest | Undeclared::NestInDeclared => {
                warn("it is made with the default settings")
            }
            Undeclared::NextRule | Undeclared::FromTemplate | Undeclared::NextUnlessMade => {
                warn("the next rule of scheduler.placement applies")
            }
            Undeclared::Refuse => {
                let leaves = self.existing().keys().filter(|path| self.is_leaf(path));
                let names: Vec<String> = leaves.map(|path| QueueName.show(path)).collect();
                let error = source.error(format_args!("job `{}` {verb} the unknown queue `{name}`{others}", job.name));
                return Err(match nearest(name, names.iter().map(String::as_str)) {
                    Some(near) => error.remedy(format_args!("did you mean `{near}`?")),
                    None if names.is_empty() => error.remedy("declare it in a [[scheduler.queue]]"),
                    None if job.recorded.is_some() => error.remedy(format_args!(
                        "declare it, or move the recorded jobs to a queue that is, as with --set workload.queue={}",
                        names[0]
                    )),
                    None => {
                        error.remedy(format_args!("use a queue such as {}", names[..names.len().min(8)].join(", ")))
                    }
                });
            }
        }
        Ok(())
    }
}
