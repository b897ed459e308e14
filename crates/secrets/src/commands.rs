//! Credentials on a command line: after a flag, at a position, or piped in.

use crate::{
    Match,
    list::{List, is_in},
    name::Meaning,
    shape::{self, Shape},
    value,
    words::Word,
};

/// Flags that take a password, and the programs in which they do.
struct PasswordFlags {
    flags: &'static str,
    programs: &'static str,
}

const FLAGS: &[PasswordFlags] = &[
    PasswordFlags {
        flags: "-p",
        programs: "sshpass login mongo mongosh mongodump mongorestore mongoexport mongoimport twine \
            cqlsh cypher-shell rabbitmqadmin useradd usermod rdesktop psexec evil-winrm smbmap \
            beeline security couchbase-cli jf ovftool",
    },
    PasswordFlags {
        flags: "-P",
        programs: "sqlcmd bcp osql isql tsql zip unzip ipmitool mosquitto_pub mosquitto_sub \
            ssh-keygen security mssql-cli",
    },
    PasswordFlags {
        flags: "-w",
        programs: "ldapsearch ldapadd ldapmodify ldapdelete ldappasswd ldapwhoami security vsql",
    },
    PasswordFlags { flags: "-s", programs: "ldappasswd slappasswd" },
    PasswordFlags { flags: "-a", programs: "redis-cli valkey-cli keydb-cli redis-benchmark" },
    PasswordFlags { flags: "-N", programs: "ssh-keygen" },
    PasswordFlags { flags: "-k -K", programs: "openssl" },
    PasswordFlags { flags: "-A -X -c", programs: "snmpwalk snmpget snmpset snmpbulkwalk" },
    PasswordFlags { flags: "-b --body --value --secret-string", programs: "secret secretsmanager" },
    PasswordFlags { flags: "-String ConvertTo-SecureString", programs: "convertto-securestring" },
];

/// In these a password follows `-p` with no space, and a word after a space is something else.
const ATTACHING: &str = "mysql mysqldump mysqladmin mysqlimport mysqlsh mysqlcheck mariadb \
    mariadb-dump mariadb-admin 7z 7za 7zz rar unrar sshpass";

/// After one of these programs or subcommands, a password is known only by its shape.
static POSITIONAL: List = List::new(
    "htpasswd mosquitto_passwd wpa_passphrase add_user change_password authenticate_user passwd \
    smbpasswd chpasswd mkpasswd encrypt_string -setairportnetwork -passwd -storepasswd dscl \
    set-password setpassword changepassword reset-admin-password AUTH hash-password obscure",
);

/// The same for two words in a row.
const POSITIONAL_PAIRS: &[[&str; 2]] = &[
    ["net", "user"],
    ["net", "use"],
    ["vault", "login"],
    ["bw", "unlock"],
    ["operator", "unseal"],
    ["ACL", "SETUSER"],
    ["secret", "set"],
    ["secrets", "set"],
];

/// These read a credential from a pipe.
const READERS: &str = "chpasswd passwd smbpasswd kinit cryptsetup login su vncpasswd secret secrets \
    unlock htpasswd openconnect ssh-add --password-stdin --passwd-on-stdin --passphrase-fd \
    --with-token --stdin";

const USER_FLAGS: &str = "-u -U --user --auth -a --proxy-user --creds --credentials --src-creds \
    --dest-creds --basic-auth";

/// So many words of a command are looked at around a value.
const REACH: usize = 24;

pub fn find(words: &[Word]) -> Vec<Match> {
    let mut found = Vec::new();
    for (at, word) in words.iter().enumerate() {
        let command = Command {
            before: &words[at.saturating_sub(REACH)..at],
            word: *word,
            after: &words[at + 1..words.len().min(at + REACH)],
        };
        found.extend(command.flag_value());
        found.extend(command.attached_value());
        found.extend(command.piped_value());
        found.extend(command.positional_value());
        found.extend(command.directive_value());
    }
    found
}

/// One word of a command, which may announce a credential.
struct Command<'a> {
    before: &'a [Word<'a>],
    word: Word<'a>,
    after: &'a [Word<'a>],
}

impl Command<'_> {
    /// Whether one of `programs` has been named, this word included.
    fn runs(&self, programs: &str) -> bool {
        let words = self.before.iter().chain([&self.word]).rev();
        words.take_while(|word| !is_separator(word)).any(|word| {
            let file = word.text.rsplit(['/', '\\']).next().unwrap_or_default();
            file.len() < 30 && is_in(programs, file.to_ascii_lowercase().trim_end_matches(".exe"))
        })
    }

    fn flag_value(&self) -> Option<Match> {
        let flag = self.word.text.trim_end_matches('=');
        if matches!(flag, "/p" | "/P" | "/rp" | "/RP") {
            let next = self.after.first().filter(|next| Shape::of(next.text) >= Shape::Likely)?;
            return Some(next.found("password"));
        }
        if !(flag.starts_with('-') || flag == "ConvertTo-SecureString") || flag.contains('=') {
            return None;
        }
        let next = self.after.first().filter(|next| is_argument(next))?;
        if is_in(USER_FLAGS, flag)
            && let Some((_, password)) = next.text.split_once([':', '%', ','])
        {
            let is_a_login = self.runs("curl http https xh wget smbclient rpcclient lftp skopeo");
            let is_password = is_a_login || Shape::of(password) >= Shape::Likely;
            return is_password.then(|| literal(next.part(password)))?;
        }
        let is_listed = FLAGS.iter().any(|it| is_in(it.flags, flag) && self.runs(it.programs));
        let is_attached = flag == "-p" && next.start == self.word.start + 3 && next.is_quoted;
        if (is_listed || is_attached && self.runs(ATTACHING)) && !is_port(next.text) {
            return literal(*next);
        }
        if is_in("-p -P -w -W", flag) {
            let has_user = self.before.iter().any(|word| is_in("-u -U --user", word.text));
            let is_usual = has_user || (flag == "-p" && shape::has_number(next.text));
            let is_usual = is_usual && flag != "-W" && !self.runs(ATTACHING);
            let least = if is_usual { Shape::Likely } else { Shape::Strong };
            let is_password = Shape::of(next.text) >= least
                && !self.runs("mkdir cargo cp docker git npx nx tsc grep");
            return is_password.then(|| next.found("password"));
        }
        let is_password_flag = flag.ends_with("pass") && !flag.ends_with("bypass");
        match Meaning::of(flag).or(is_password_flag.then_some(Meaning::Password))? {
            Meaning::Password if next.is_quoted || self.is_among_flags() => {
                literal(next.part(next.text.trim_start_matches("pass:")))
            }
            Meaning::Token => value::is_token(next.text).then(|| next.found("token")),
            _ => (value::is_bare_secret(next.text) && !next.text.contains(','))
                .then(|| next.found("password")),
        }
    }

    /// In prose, as in "the --password option", the word after a flag is not its value.
    fn is_among_flags(&self) -> bool {
        let is_flag = |word: &Word| word.text.starts_with('-') && word.closing.is_empty();
        let is_last = self.after.len() == 1 && self.after[0].closing.is_empty();
        let is_help = self.before.len() <= 1 && self.before.iter().all(|it| it.closing == ",");
        let is_quoted_alone = self.word.is_quoted || !self.word.closing.is_empty();
        let has_flags = self.before.iter().any(is_flag) || self.after.get(1).is_some_and(is_flag);
        !is_help && !is_quoted_alone && (is_last || has_flags)
    }

    fn attached_value(&self) -> Option<Match> {
        let text = self.word.text;
        let password = match text.strip_prefix("-p") {
            Some(password) if password.starts_with(':') && self.runs("winrs") => &password[1..],
            Some(password) if self.runs(ATTACHING) => password,
            _ => ["pass:", "/p:", "/pass:"].iter().find_map(|flag| text.strip_prefix(flag))?,
        };
        let password = password.trim_start_matches(['"', '\'']);
        let is_property = text.starts_with('/') && password.contains('=');
        literal(self.word.part(password)).filter(|_| !is_property)
    }

    fn piped_value(&self) -> Option<Match> {
        let reader = match self.word.text {
            "echo" | "printf" | "yes" => {
                let pipe = self.after.iter().position(is_separator)?;
                Some(&self.after[pipe + 1..]).filter(|_| self.after[pipe].text == "|")?
            }
            "<<<" => self.before,
            _ => return None,
        };
        let has = |list: &str| reader.iter().any(|word| is_in(list, word.text));
        if !(has(READERS) && !has("grep") || has("sudo") && has("-S -kS -Sk -Sv")) {
            return None;
        }
        let mut arguments = self.after.iter().take_while(|word| !is_separator(word));
        let piped = arguments.find(|word| is_argument(word) && !word.text.starts_with("%s"))?;
        let password = piped.text.split_once(':').filter(|_| has("chpasswd"));
        let password = password.map_or(piped.text, |(_, password)| password);
        // A new password is often given twice, with a line break between.
        literal(piped.part(password.trim_end_matches("\\n")))
    }

    fn positional_value(&self) -> Option<Match> {
        let pair = [self.before.last().map_or("", |word| word.text), self.word.text];
        if !POSITIONAL.has(self.word.text) && !POSITIONAL_PAIRS.contains(&pair) {
            return None;
        }
        let arguments = self.after.iter().take(6).take_while(|word| !is_separator(word));
        let shaped = arguments.map(|word| (word, Shape::of(&word.text.replace([' ', '>'], ""))));
        let (password, shape) = shaped.max_by_key(|(_, shape)| *shape)?;
        let is_given = !is_in("passwd smbpasswd", self.word.text) || shape >= Shape::Strong;
        let is_asked_for = self.word.text == "htpasswd"
            && !self.after.iter().any(|it| it.text.starts_with('-') && it.text.contains('b'));
        (shape > Shape::Ordinary && is_given && !is_asked_for).then(|| password.found("password"))
    }

    /// A setting of Redis, a line of `.netrc`, or a statement of SQL.
    fn directive_value(&self) -> Option<Match> {
        let next = self.after.first()?;
        let is = |word: &str| self.word.text.eq_ignore_ascii_case(word);
        let is_directive = if is("password") {
            let is_netrc = self.before.iter().rev().nth(1).is_some_and(|it| it.text == "login");
            let is_sql = next.is_quoted && self.runs("create alter");
            is_sql || (is_netrc && self.runs("machine default"))
        } else if is("by") {
            self.runs("identified") && (self.word.text == "BY" || self.runs("create alter grant"))
        } else {
            (is("requirepass") || is("masterauth")) && self.after.len() == 1
        };
        is_directive.then(|| literal(*next))?
    }
}

fn literal(word: Word) -> Option<Match> {
    let is_label = word.text.chars().all(|c| c.is_ascii_uppercase() || c == '_');
    (value::is_literal_secret(word.text) && !is_label).then(|| word.found("password"))
}

fn is_argument(word: &Word) -> bool {
    word.is_quoted || !word.text.starts_with(['-', '>', '|'])
}

fn is_separator(word: &Word) -> bool {
    matches!(word.text, "|" | "&&" | "||")
}

fn is_port(text: &str) -> bool {
    text.contains(':') && text.starts_with(|c: char| c.is_ascii_digit())
}
