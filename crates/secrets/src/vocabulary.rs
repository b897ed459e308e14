//! The words that tell of a credential, in lower case and in many languages.

use crate::list::List;

pub static PASSWORDS: List = List::new(
    "pass pwd pw pword pswd passwd passwords passphrase passcode passkey requirepass masterauth \
    storepass keypass sshpass rootpw bindpw dbpass dbpw adminpass psk mdp passe senha senhas clave \
    contrasena contrasenya heslo hesla haslo lozinka lozinku geslo parola parolam parolasi parool \
    parole sifre sifresi sandi nenosiri losenord jelszo matkhau parol zugangscode",
);

/// Parts of a word for "password", where a language inflects it or joins it to others.
pub const PASSWORD_PARTS: &[&str] =
    &["passwort", "kennwort", "wachtwoord", "passord", "adgangskode", "kodeord", "salasan"];

/// The same beyond ASCII, and where a language writes no spaces.
pub static PASSWORD_STEMS: List = List::new(
    "lösenord lykilorð jelsz \
    contraseñ palavra-passe hasło hasła hasłem parolă slaptažod şifre парол лозинк κωδικ \
    συνθηματικ סיסמ مرور گذرواژه پسورد رمز السر पासवर्ड পাসওয়ার্ড รหัสผ่าน khẩu 密码 密碼 口令 \
    パスワード パスフレーズ 暗証番号 合言葉 비밀번호 비번 암호 패스워드",
);

pub static SECRETS: List = List::new(
    "secret secrets apikey secretkey accesskey privatekey geheimnis secreto secreta segredo segreto \
    sekret geheim",
);

pub static TOKENS: List = List::new(
    "key keys tokens auth authorization credential credentials creds pat sig signature cookie \
    session sessionid sessid phpsessid jsessionid sid jwt bearer hmac salt pepper license dsn \
    jeton chave chiave llave cheie klucz kulcs avain kunci tokenu tokeni",
);

pub static TOKEN_STEMS: List = List::new(
    "schlüssel sleutel nyckel nøkkel nøgle clé clef klíč anahtar khóa токен ключ секрет κλειδ מפתח \
    مفتاح کلید कुंजी 密钥 密鑰 秘钥 金鑰 令牌 凭证 トークン キー 鍵 シークレット 토큰 키 시크릿",
);

/// Before "key" or "token", these make it a secret beyond doubt.
pub static PRIVATE: List =
    List::new("api access secret private signing encryption account master auth refresh");

/// Before "key" or "token", these make it something that anyone may see.
pub static PUBLIC: List = List::new(
    "public pub publishable site cache idempotency primary foreign partition sort row object \
    routing dedup host gpg page next continuation pagination sync cursor",
);

/// After a credential's name, these make it a fact about the credential.
pub static ABOUT: List = List::new(
    "id ids name names file path dir url uri endpoint type length len size count hash digest sha \
    checksum fingerprint header field env var ref arn ttl expiry expires at policy label prompt \
    hint version algorithm alg prefix pattern regex error address stdin fd manager form page \
    hashing strength rules validation input encoder format method mode attempts iterations rounds timeout",
);

/// These tell of an account, and so a password may be near.
pub static ACCOUNTS: List = List::new(
    "login logins log logon logged signin sign creds credential credentials account accounts user \
    username users admin root auth authenticate unlock unlocks wifi wi-fi wlan sqlplus ssh rdp vpn sudo \
    email e-mail benutzer benutzername zugang zugangsdaten anmeldung anmelden konto identifiant \
    identifiants utilisateur compte connexion usuario usuário credenciales credenciais acceso \
    acesso cuenta conta utente credenziali accesso gebruiker inloggen inloggegevens användare \
    użytkownik kullanıcı giriş логин доступ вход пользователь учётка логін",
);

pub static ACCOUNT_STEMS: List =
    List::new("账号 帐号 帳號 账户 用户 登录 登入 ログイン アカウント ユーザー 계정 로그인 아이디");

pub static USUAL_USERS: List =
    List::new("admin administrator root sa postgres guest demo deploy ubuntu pi test user");

/// These lead from a name to its value, as in "the password is".
pub static LINKS: List = List::new(
    "is was to be now still as it's its just use using try remains ist lautet war auf jetzt est \
    c'est sera es era será é è e' ahora agora är er jest je este adalah là είναι это теперь \
    будет на це הוא היא هي هو --value | = == := => -> → - – — : 是 为 為 は 는 은",
);

/// These lead to a place, an owner or an id, as in "the password for db01".
pub static PREPOSITIONS: List = List::new(
    "for of on in at from by into under since via per see than über unter für von im bei pour de du des \
    dans sur para del do da no na em di nel voor van op för för dla для от в из user username \
    host server branch ticket issue version named called database db bucket cluster",
);

/// These lead to something random that anyone may see.
pub static IDS: List = List::new(
    "commit commits id ids uuid hash sha sha1 sha256 md5 digest checksum fingerprint request trace \
    revision rev build etag job run in at from since see thumbprint fix change merge kid uid nonce doc document video \
    folder order invoice record message object slug contract address base64 encoded коммит коммите",
);

/// Names of standards and products that are followed by a number, as in `sha256` and `Windows11`.
pub static TECHNICAL: List = List::new(
    "sha md argon bcrypt scrypt pbkdf base utf oauth ed aes rsa ecdsa hs rs es hmac blake chacha \
    curve secp nistp pkcs x tls tlsv ssl sslv http ipv wpa fido scram ntlmv rfc cve cwe iso fips \
    nist soc pci saml auth python py node nodejs java jdk php ruby go vue react angular postgresql \
    pg mysql sqlite psycopg boto urllib log ubuntu debian centos rhel win windows macos ios \
    android safari chrome firefox edge redis mongo django rails socks laravel dotnet net \
    fedora alpine nginx apache iphone office arm amd aarch int uint float varchar char gpt llama route fail v step \
    phase sprint week version release issue ticket pr line port",
);

/// With a number, these name a machine or an account, as in `worker3`.
pub static NUMBERED: List = List::new(
    "user web db worker host server srv deploy app prod staging stage dev runner replica shard \
    cluster vm box pod tenant client customer team group table field input form page api east west",
);

/// What is said of a password, where the ending does not show it, as in "the password is missing".
pub static REMARKS: List = List::new(
    "correct incorrect strong weaker stronger longer shorter simple complex secure insecure unique \
    private random unknown hidden written forgotten broken stolen chosen given shown taken rewritten \
    overwritten plaintext cleartext elsewhere somewhere nowhere anywhere everywhere whatever \
    another different already always inside outside enough obsolete unsafe unclear twofold separate \
    varchar integer unicode nothing unusual readonly lowercase uppercase alphanumeric temporary \
    compromised mismatch garbage nonsense current generate validate confirm",
);
