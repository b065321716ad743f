//! Finds the task and the job in Hadoop's identifiers.

/// The attempt in text such as `DFSClient_attempt_1475271333482_0121_m_000007_0_-1340957_1`.
pub(super) fn attempt_in(text: &str) -> Option<&str> {
    let id = &text[text.find("attempt_")?..];
    let parts: Vec<_> = id.split('_').take(6).collect();
    let length = parts.iter().map(|part| part.len() + 1).sum::<usize>() - 1;
    matches!(parts[..], [_, _, _, "m" | "r", _, _]).then_some(&id[..length])
}

/// Whether it names a map or a reduce, or an attempt at one.
pub(in crate::traffic) fn is_mapreduce(id: &str) -> bool {
    id.starts_with("attempt_") || id.starts_with("task_")
}

/// The job of a task, an attempt or a container. A MapReduce job has the numbers of its YARN application.
pub(super) fn job_of(id: &str) -> Option<String> {
    // After a ResourceManager's restart, a container's name has an epoch, as in `container_e17_`.
    let mut parts = id.split('_').skip(1).skip_while(|part| part.starts_with('e'));
    Some(format!("job_{}_{}", parts.next()?, parts.next()?))
}
