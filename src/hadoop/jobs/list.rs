//! A scenario's jobs, which are packed until they are submitted, so that memory follows the jobs that run.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use indexmap::IndexSet;
use serde::{Deserialize, Serialize};

use super::conf::JobConf;
use super::submission::Submission;
use crate::hadoop::records::Framework;
use crate::traffic::model::Stage;
use crate::units::{JobId, QueueId, SimTime, UserId};
use crate::workload::PackedJobs;

/// A list of jobs, in which a job's place is its [`JobId`].
///
/// It keeps a few dozen bytes for each, and makes a [`Submission`] whenever one is asked for. To change a job,
/// collect the submissions into a new list.
#[derive(Clone, Default)]
pub struct Jobs {
    /// Each is tagged with the place of its terms.
    packed: PackedJobs,
    terms: IndexSet<Terms>,
}

/// What a submission adds to its job. Many have the same.
#[derive(Clone)]
struct Terms {
    conf: Arc<JobConf>,
    queue: QueueId,
    user: UserId,
    after: Vec<JobId>,
    traffic: Option<Arc<Stage>>,
}

impl Terms {
    fn identity(&self) -> impl Hash + Eq {
        (Arc::as_ptr(&self.conf), self.queue, self.user, &self.after, self.traffic.as_ref().map(Arc::as_ptr))
    }
}

impl PartialEq for Terms {
    fn eq(&self, other: &Self) -> bool {
        self.identity() == other.identity()
    }
}

impl Eq for Terms {}

impl Hash for Terms {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.identity().hash(state);
    }
}

impl Jobs {
    /// How many there are.
    pub fn len(&self) -> usize {
        self.packed.len()
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// One job. Panics if the list has none with this `id`.
    pub fn get(&self, id: JobId) -> Submission {
        let (job, terms) = self.packed.get(id.index());
        let Terms { conf, queue, user, after, traffic } = self.terms[terms].clone();
        Submission { job, conf, queue, user, after, traffic }
    }

    /// A job's name, at less cost than the whole job. Panics as [`get`](Self::get) does.
    pub fn name(&self, id: JobId) -> String {
        self.packed.name(id.index())
    }

    /// Each job in turn.
    pub fn iter(&self) -> Submissions<'_> {
        Submissions { jobs: self, ids: 0..self.len() as u32 }
    }

    /// Each job's submit time in turn, at less cost than the whole jobs.
    pub fn submit_times(&self) -> impl DoubleEndedIterator<Item = SimTime> + ExactSizeIterator {
        (0..self.len()).map(|place| self.packed.submit(place))
    }

    /// Each job's configuration in turn.
    pub(crate) fn confs(&self) -> impl Iterator<Item = &JobConf> {
        (0..self.len()).map(|place| &*self.terms[self.packed.tag(place)].conf)
    }

    pub(crate) fn conf(&self, id: JobId) -> &JobConf {
        &self.terms[self.packed.tag(id.index())].conf
    }

    pub(crate) fn has_spark(&self) -> bool {
        self.terms.iter().any(|terms| terms.conf.spark.is_some())
    }

    /// What runs a job, at less cost than the whole job. Panics as [`get`](Self::get) does.
    pub fn framework(&self, id: JobId) -> Framework {
        if self.conf(id).spark.is_some() { Framework::Spark } else { Framework::MapReduce }
    }

    /// What each job in turn waits for.
    pub(crate) fn awaited(&self) -> impl Iterator<Item = &[JobId]> {
        (0..self.len()).map(|place| &*self.terms[self.packed.tag(place)].after)
    }

    /// Whether any is drawn from a traffic model.
    pub(crate) fn has_drawn_traffic(&self) -> bool {
        self.terms.iter().any(|terms| terms.traffic.is_some())
    }

    pub(crate) fn push(&mut self, Submission { job, conf, queue, user, after, traffic }: Submission) {
        self.packed.push(&job, self.terms.insert_full(Terms { conf, queue, user, after, traffic }).0);
    }
}

impl FromIterator<Submission> for Jobs {
    fn from_iter<I: IntoIterator<Item = Submission>>(submissions: I) -> Self {
        let mut jobs = Self::default();
        submissions.into_iter().for_each(|submission| jobs.push(submission));
        jobs
    }
}

impl<'a> IntoIterator for &'a Jobs {
    type Item = Submission;
    type IntoIter = Submissions<'a>;

    fn into_iter(self) -> Submissions<'a> {
        self.iter()
    }
}

impl PartialEq for Jobs {
    fn eq(&self, other: &Self) -> bool {
        self.iter().eq(other)
    }
}

impl fmt::Debug for Jobs {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self).finish()
    }
}

/// The iterator of [`Jobs::iter`].
#[derive(Debug, Clone)]
pub struct Submissions<'a> {
    jobs: &'a Jobs,
    ids: Range<u32>,
}

impl Iterator for Submissions<'_> {
    type Item = Submission;

    fn next(&mut self) -> Option<Submission> {
        self.ids.next().map(|id| self.jobs.get(JobId(id)))
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.ids.size_hint()
    }
}

impl ExactSizeIterator for Submissions<'_> {}

/// A submitted job, which its plan and its attempts share. A checkpoint holds only its number, and it is unpacked
/// again at its first use.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Unpacked {
    id: JobId,
    #[serde(skip)]
    submission: OnceLock<Submission>,
}

impl Unpacked {
    pub fn new(id: JobId) -> Self {
        Self { id, submission: OnceLock::new() }
    }

    #[inline]
    pub fn get(&self, jobs: &Jobs) -> &Submission {
        self.submission.get_or_init(|| jobs.get(self.id))
    }
}
