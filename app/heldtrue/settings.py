"""Settings: the TOML file, then the environment, then flags. The later one wins."""

import difflib
import os
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
import platformdirs

from heldtrue.errors import Refused

PREFIX = "HELDTRUE_"
# Read where they are used, and never from the settings file.
OTHER_VARIABLES = {"config", "password", "token", "url", "model_cache", "hook_timeout"}


Days = Annotated[int, msgspec.Meta(ge=0, le=36_500)]


class RefreshDays(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """How long each kind of claim may go unchecked; 0 for ever."""

    status: Days = 14
    fact: Days = 180
    procedure: Days = 180
    gotcha: Days = 180
    rule: Days = 365
    preference: Days = 365
    decision: Days = 365
    rejected_alternative: Days = 0


class Settings(msgspec.Struct, frozen=True, kw_only=True):
    vault: str = ""
    data: str = platformdirs.user_data_dir("heldtrue")
    database_url: str = ""  # may hold a password, so it is never shown
    host: str = "127.0.0.1"
    port: Annotated[int, msgspec.Meta(ge=1, le=65535)] = 8763
    allowed_hosts: tuple[str, ...] = ()
    trusted_proxies: tuple[str, ...] = ()
    requests_a_minute: Annotated[int, msgspec.Meta(ge=0)] = 60_000  # from one token; 0 for any
    anonymous_requests_a_minute: Annotated[int, msgspec.Meta(ge=0)] = 6000  # from one address
    request_seconds: Annotated[float, msgspec.Meta(gt=0, le=3600)] = 30  # for one to arrive whole
    password_hash: str = ""
    git_remote: str = ""  # this and `git_credentials` may hold tokens, so they are never shown
    git_ref: str = "HEAD"
    git_credentials: tuple[str, ...] = ()
    git_timeout_seconds: Annotated[float, msgspec.Meta(gt=0, le=86_400)] = 300
    watch: bool = True
    sync_minutes: Annotated[float, msgspec.Meta(gt=0, le=525_600)] = 15
    sync_cron: str = ""
    refresh_days: RefreshDays = RefreshDays()
    project_roots: tuple[str, ...] = ("Projects",)
    code_root: str = ""
    embedding_model: str = "sentence-transformers/all-MiniLM-L6-v2"
    nli_model: str = "cross-encoder/nli-deberta-v3-xsmall"
    backup_hours: Annotated[int, msgspec.Meta(ge=0, le=8760)] = 24  # 0 for none
    backups_kept: Annotated[int, msgspec.Meta(ge=1, le=1000)] = 7
    keep_turns_days: Days = 30  # here too, 0 is for ever
    keep_conversations_days: Days = 180
    keep_runs_days: Days = 30
    keep_plans_days: Days = 90
    keep_versions_days: Days = 90
    metrics_token: str = ""
    log_format: Literal["text", "json"] = "text"
    llm_url: str = ""
    llm_model: str = ""
    llm_key: str = ""
    llm_timeout_seconds: Annotated[float, msgspec.Meta(gt=0, le=3600)] = 60

    @property
    def data_folder(self) -> Path:
        return Path(self.data).expanduser()

    @property
    def desk_url(self) -> str:
        """Where a reviewer reaches it: behind a proxy, that is the first allowed host."""
        if not self.allowed_hosts:
            return self.url
        host = self.allowed_hosts[0]
        if self.trusted_proxies:
            return f"https://{host}"
        return f"http://{host}" if ":" in host else f"http://{host}:{self.port}"

    @property
    def url(self) -> str:
        """Where this machine's own programs reach the daemon."""
        host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(self.host, self.host)
        return f"http://[{host}]:{self.port}" if ":" in host else f"http://{host}:{self.port}"


def default_config_file() -> Path:
    return platformdirs.user_config_path("heldtrue") / "config.toml"


def load_settings(config: str | None, flags: Mapping[str, Any]) -> Settings:
    """`flags` that are None were not given."""
    given = {name: value for name, value in flags.items() if value is not None}
    values = _from_file(config or os.environ.get(f"{PREFIX}CONFIG")) | _from_environment() | given
    try:
        return msgspec.convert(values, Settings, strict=False)
    except msgspec.ValidationError as error:
        raise Refused(f"Bad setting: {str(error).replace('$.', '')}") from None


def _from_file(named: str | None) -> dict[str, Any]:
    file = Path(named).expanduser() if named else default_config_file()
    if not named and not file.exists():
        return {}
    try:
        values = tomllib.loads(file.read_text("utf-8-sig"))
    except (OSError, ValueError) as error:
        raise Refused(f"Cannot read the settings in {file}: {error}") from None
    for key in values.keys() - Settings.__struct_fields__:
        raise Refused(f"Unknown setting `{key}` in {file}.{_suggestion(key)}")
    # A service starts in any folder, so a relative path can only mean "beside this file".
    for key in ("vault", "data", "code_root"):
        if values.get(key) and isinstance(values[key], str):
            values[key] = str(file.parent / Path(values[key]).expanduser())
    return values


def _from_environment() -> dict[str, Any]:
    values: dict[str, Any] = {}
    defaults = Settings()
    for variable, value in os.environ.items():
        key = variable.removeprefix(PREFIX).lower()
        if not variable.startswith(PREFIX) or key in OTHER_VARIABLES:
            continue
        if value.startswith("tcp://"):  # Kubernetes sets HELDTRUE_PORT for a Service of that name
            continue
        if key == "refresh_days":
            values[key] = dict(
                p.replace(" ", "").partition("=")[::2] for p in value.split(",") if p
            )
        elif key in Settings.__struct_fields__:
            is_list = isinstance(getattr(defaults, key), tuple)
            values[key] = [p.strip() for p in value.split(",") if p.strip()] if is_list else value
        # Scripts and Kubernetes set variables with this prefix too, so only a typo is an error.
        elif suggestion := _suggestion(key):
            raise Refused(f"Unknown setting in the variable {variable}.{suggestion}")
    return values


def _suggestion(key: str) -> str:
    close = difflib.get_close_matches(key, Settings.__struct_fields__, n=1, cutoff=0.75)
    return f" Did you mean `{close[0]}`?" if close else ""
