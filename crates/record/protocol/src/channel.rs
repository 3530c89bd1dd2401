//! A local connection that only the user can open: a Unix socket in a private folder, or a named pipe on Windows.
//!
//! A frame is its length, as a little-endian `u32`, and then one message in postcard.

use crate::{Notice, Order};
use az::StrictAs;
use interprocess::local_socket::{self, GenericFilePath, ListenerOptions, Stream, prelude::*};
use serde::{Serialize, de::DeserializeOwned};
use std::io::{self, Read, Write};
use std::marker::PhantomData;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// Far more than any name or message needs.
const LONGEST_FRAME: u32 = 64 << 20;

pub struct Listener {
    socket: local_socket::Listener,
    address: PathBuf,
    _folder: tempfile::TempDir,
}

pub struct Sender<T>(Arc<Stream>, PhantomData<T>);

/// Its messages end when the other side has closed the connection, or died.
pub struct Receiver<T>(Arc<Stream>, PhantomData<T>);

impl Listener {
    #[cfg(unix)]
    pub fn new() -> io::Result<Self> {
        use std::os::unix::fs::PermissionsExt;
        /// A socket's whole path must fit 104 bytes on macOS, and 108 on Linux.
        const LONGEST_PARENT: usize = 80;
        let parent = std::path::absolute(std::env::temp_dir())?;
        let is_usable = parent.to_str().is_some_and(|parent| parent.len() <= LONGEST_PARENT);
        let parent = if is_usable { &parent } else { Path::new("/tmp") };
        let private = PermissionsExt::from_mode(0o700);
        let folder = tempfile::Builder::new().prefix("difa-").permissions(private).tempdir_in(parent)?;
        Self::bind(ListenerOptions::new(), folder.path().join("socket"), folder)
    }

    #[cfg(windows)]
    pub fn new() -> io::Result<Self> {
        use interprocess::os::windows::{local_socket::ListenerOptionsExt, security_descriptor::SecurityDescriptor};
        let only_owner = SecurityDescriptor::deserialize(widestring::u16cstr!("D:P(A;;GA;;;OW)"))?;
        // The folder only reserves a name that no other run has.
        let folder = tempfile::Builder::new().prefix("difa-").rand_bytes(16).tempdir()?;
        let address = Path::new(r"\\.\pipe\").join(folder.path().file_name().unwrap_or_default());
        Self::bind(ListenerOptions::new().security_descriptor(only_owner), address, folder)
    }

    fn bind(options: ListenerOptions, address: PathBuf, folder: tempfile::TempDir) -> io::Result<Self> {
        let socket = options.name(address.clone().to_fs_name::<GenericFilePath>()?).create_sync()?;
        Ok(Self { socket, address, _folder: folder })
    }

    pub fn address(&self) -> &Path {
        &self.address
    }

    pub fn accept(&self) -> io::Result<(Sender<Order>, Receiver<Notice>)> {
        self.socket.accept().map(split)
    }
}

pub fn connect(address: &Path) -> io::Result<(Sender<Notice>, Receiver<Order>)> {
    Stream::connect(address.to_fs_name::<GenericFilePath>()?).map(split)
}

fn split<Out, In>(stream: Stream) -> (Sender<Out>, Receiver<In>) {
    let stream = Arc::new(stream);
    (Sender(stream.clone(), PhantomData), Receiver(stream, PhantomData))
}

impl<T: Serialize> Sender<T> {
    pub fn send(&mut self, message: &T) -> io::Result<()> {
        let mut frame = postcard::to_extend(message, vec![0; 4]).map_err(io::Error::other)?;
        let length = frame.len().strict_as::<u32>() - 4;
        frame[..4].copy_from_slice(&length.to_le_bytes());
        (&*self.0).write_all(&frame)
    }
}

impl<T: DeserializeOwned> Iterator for Receiver<T> {
    type Item = T;

    fn next(&mut self) -> Option<T> {
        let mut length = [0; 4];
        (&*self.0).read_exact(&mut length).ok()?;
        let length = Some(u32::from_le_bytes(length)).filter(|&length| length <= LONGEST_FRAME)?;
        let mut frame = vec![0; length as usize];
        (&*self.0).read_exact(&mut frame).ok()?;
        postcard::from_bytes(&frame).ok()
    }
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;
    use std::os::unix::fs::PermissionsExt;

    #[test]
    fn messages_pass_both_ways_through_a_private_folder() {
        let listener = Listener::new().unwrap();
        let folder = listener.address().parent().unwrap().to_owned();
        assert_eq!(folder.metadata().unwrap().permissions().mode() & 0o777, 0o700);
        let (mut notices, mut orders_in) = connect(listener.address()).unwrap();
        let (mut orders, notices_in) = listener.accept().unwrap();
        orders.send(&Order::RollCall).unwrap();
        assert_eq!(orders_in.next(), Some(Order::RollCall));
        let sent = [Notice::Present, Notice::Failure("a\r\n\0b".into())];
        sent.iter().for_each(|notice| notices.send(notice).unwrap());
        drop((notices, orders_in));
        assert!(notices_in.eq(sent));
        drop(listener);
        assert!(!folder.exists());
    }
}
