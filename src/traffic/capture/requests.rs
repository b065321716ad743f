//! Reads who asks for data from the request that opens a transfer, where the capture kept enough of it.
//!
//! Polling the sockets misses connections that last a few milliseconds, as most fetches do. A request is never missed,
//! but it cannot be read where the cluster encrypts its traffic.

use memchr::memmem;

use super::task_id;

/// Version 28 of the data transfer protocol, which Hadoop 2 and 3 speak, and its operations.
const WRITE_BLOCK: &[u8] = &[0, 28, 80];
const READ_BLOCK: &[u8] = &[0, 28, 81];
const FETCH: &[u8] = b"GET /mapOutput?";
/// In the protocol buffer of a block, its number follows its pool with this tag.
const BLOCK_NUMBER_TAG: u8 = 0x10;

pub(super) struct Request {
    /// A task attempt, a reduce task, or the name of an HDFS client that is neither.
    pub(super) asker: String,
    /// The block that it writes. A DataNode passes the request on down the pipeline.
    pub(super) block: Option<String>,
}

impl Request {
    /// `payload` is as much of a TCP segment's as was captured.
    #[inline]
    pub(super) fn parse(payload: &[u8]) -> Option<Self> {
        match payload.get(..WRITE_BLOCK.len())? {
            READ_BLOCK => Some(Self { asker: client(payload)?, block: None }),
            WRITE_BLOCK => Some(Self { asker: client(payload)?, block: Some(block(payload)?) }),
            _ => Some(Self { asker: reduce(payload.strip_prefix(FETCH)?)?, block: None }),
        }
    }
}

/// The first string of a protocol buffer that has this `start`, if it is whole, and what follows it.
fn string<'a>(message: &'a [u8], start: &str) -> Option<(&'a str, &'a [u8])> {
    let place = memmem::find(message, start.as_bytes())?;
    let (text, rest) = message[place..].split_at_checked(message[place.checked_sub(1)?].into())?;
    Some((str::from_utf8(text).ok().filter(|text| text.starts_with(start) && is_name(text))?, rest))
}

fn is_name(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-.:".contains(&byte))
}

fn client(message: &[u8]) -> Option<String> {
    let (name, _) = string(message, "DFSClient_")?;
    Some(task_id::attempt_in(name).unwrap_or(name).into())
}

fn block(message: &[u8]) -> Option<String> {
    let (pool, rest) = string(message, "BP-")?;
    let number = rest.strip_prefix(&[BLOCK_NUMBER_TAG])?;
    let length = number.iter().position(|byte| byte & 0x80 == 0)? + 1;
    Some(format!("{pool}:{:?}", &number[..length]))
}

/// The reduce in `job=job_1700000000000_0007&reduce=3&map=`. Older releases name it last.
fn reduce(query: &[u8]) -> Option<String> {
    let fields = query.split_inclusive(|byte| b"& ".contains(byte)).filter_map(|field| str::from_utf8(field).ok());
    let value = |key| fields.clone().find_map(|field| field.strip_prefix(key)?.strip_suffix(['&', ' ']));
    let (job, number) = (value("job=job_").filter(|job| is_name(job))?, value("reduce=")?.parse::<u32>().ok()?);
    Some(format!("task_{job}_r_{number:06}"))
}
