//! How we log in to a coin node.

use std::path::{Path, PathBuf};
use std::{fmt, fs, io};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;

#[derive(Clone, PartialEq, Eq)]
pub enum Credentials {
    Password { user: String, password: String },
    CookieFile(PathBuf),
}

impl Credentials {
    /// The value of the `Authorization` header. A coin node writes a new cookie whenever it starts,
    /// so the file is read for every request.
    pub(crate) fn authorization(&self) -> Result<String, String> {
        let login = match self {
            Self::Password { user, password } => format!("{user}:{password}"),
            Self::CookieFile(path) => read_cookie(path)?,
        };
        Ok(format!("Basic {}", BASE64_STANDARD.encode(login)))
    }

    /// What to tell the operator when the coin node answers 401.
    pub(super) fn refusal(&self) -> String {
        match self {
            Self::Password { .. } => {
                "wrong user or password; check rpc_user and rpc_password".to_owned()
            }
            Self::CookieFile(path) => format!(
                "it refused the cookie in {}; check that rpc_cookie_file is this coin node's",
                path.display()
            ),
        }
    }
}

fn read_cookie(path: &Path) -> Result<String, String> {
    let shown = path.display();
    match fs::read_to_string(path) {
        Ok(cookie) => Ok(cookie.trim_end().to_owned()),
        Err(error) if error.kind() == io::ErrorKind::NotFound => Err(format!(
            "the cookie file {shown} does not exist; start the coin node, or correct rpc_cookie_file"
        )),
        Err(error) => Err(format!(
            "the cookie file {shown} cannot be read: {error}; give this user access to it"
        )),
    }
}

impl fmt::Debug for Credentials {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Password { .. } => f.debug_struct("Password").finish_non_exhaustive(),
            Self::CookieFile(path) => f.debug_tuple("CookieFile").field(path).finish(),
        }
    }
}
