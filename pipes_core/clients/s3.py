"""Amazon S3, and the services that speak its API."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import IO, TYPE_CHECKING, Annotated, Any, cast

import boto3
from boto3.exceptions import S3UploadFailedError
from botocore import exceptions
from botocore.config import Config
from msgspec import Meta

from pipes_core.clients.object_store import CONNECTIONS, GONE, Download, ObjectInfo, ObjectStore
from pipes_core.connectors.base import fingerprint
from pipes_core.errors import RejectedError, ServiceError
from pipes_core.settings import MIB, Secret

if TYPE_CHECKING:
    from mypy_boto3_s3 import S3Client

# S3's own limits on a key and on one DeleteObjects request.
_LONGEST_KEY, _MOST_DELETES = 1024, 1000
_MULTIPART_FROM = 8 * MIB
_NEEDS_RESTORING = ("GLACIER", "DEEP_ARCHIVE")
_ACCOUNT_ERRORS = ("InvalidAccessKeyId", "SignatureDoesNotMatch", "ExpiredToken", "InvalidToken")
_OBJECT_ERRORS = ("KeyTooLongError", "EntityTooLarge", "InvalidURI", "InvalidObjectName", "XMinioInvalidObjectName")
_EXPLANATIONS = {"NoSuchKey": GONE, "PreconditionFailed": GONE, "InvalidObjectState": "the object is archived"}


class S3Store(ObjectStore, kw_only=True):
    """What is not set here comes from boto3's usual chain: `AWS_*` variables, profiles and roles."""

    endpoint_url: str | None = None
    region: str | None = None
    profile: str | None = None
    access_key_id: Secret | None = None
    secret_access_key: Secret | None = None
    attempts: Annotated[int, Meta(ge=1)] = 6
    """Tries for each request, with exponential backoff between them."""

    def identity(self) -> str:
        endpoint = self.endpoint_url or os.environ.get("AWS_ENDPOINT_URL_S3") or os.environ.get("AWS_ENDPOINT_URL")
        return fingerprint(self.folder(), endpoint)

    @property
    def client(self) -> "S3Client":
        return self._shared_client(self._connect)

    def _connect(self) -> "S3Client":
        session = boto3.Session(self.access_key_id, self.secret_access_key, None, self.region, None, self.profile)
        config = Config(
            retries={"mode": "standard", "total_max_attempts": self.attempts},
            connect_timeout=10,
            max_pool_connections=CONNECTIONS,
            # Other services refuse the trailing checksums that boto3 adds by default.
            request_checksum_calculation="when_required",
        )
        return session.client("s3", endpoint_url=self.endpoint_url, config=config)

    def list_objects(self, bucket: str, prefix: str, start_after: str = "") -> Iterator[list[ObjectInfo]]:
        with _service(f"cannot list s3://{bucket}/{prefix}"):
            for page in self.client.get_paginator("list_objects_v2").paginate(
                Bucket=bucket,
                Prefix=prefix,
                OptionalObjectAttributes=["RestoreStatus"],
                **cast("dict[str, Any]", {"StartAfter": start_after} if start_after else {}),
            ):
                yield [
                    ObjectInfo(
                        entry["Key"],
                        entry["Size"],
                        entry["ETag"],
                        str(int(entry["LastModified"].timestamp())),
                        entry.get("StorageClass") in _NEEDS_RESTORING
                        and "RestoreExpiryDate" not in entry.get("RestoreStatus", {}),
                    )
                    for entry in page.get("Contents", ())
                ]

    def find_object(self, bucket: str, name: str) -> ObjectInfo | None:
        with _service(f"cannot look up s3://{bucket}/{name}"):
            try:
                head = self.client.head_object(Bucket=bucket, Key=name)
            except exceptions.ClientError as error:
                # Where listing is allowed only under a prefix, S3 answers 403 for a key that is not there.
                if _code(error) in ("404", "403", "NoSuchKey"):
                    return None
                if _code(error) == "400":  # a reply to HEAD has no body to say why, and a download will
                    raise OSError(0, str(error)) from error
                raise
            except exceptions.ParamValidationError:
                return None
        return ObjectInfo(name, head["ContentLength"], head["ETag"], str(int(head["LastModified"].timestamp())))

    def open_object(self, bucket: str, name: str, etag: str | None, offset: int) -> Download:
        conditions: dict[str, Any] = {"IfMatch": etag} if etag else {}
        if offset:
            conditions["Range"] = f"bytes={offset}-"
        with _service(f"cannot read from s3://{bucket}"):
            try:
                reply = self.client.get_object(Bucket=bucket, Key=name, **conditions)
            except exceptions.ClientError as error:
                if _code(error) in _ACCOUNT_ERRORS:
                    raise
                raise OSError(0, _EXPLANATIONS.get(_code(error), str(error))) from error
            except exceptions.HTTPClientError as error:  # the service was reached, and gave up on this object
                raise OSError(0, str(error)) from error
            except exceptions.ParamValidationError:
                raise OSError(0, "this is not a valid name for a bucket") from None
        return Download(cast("IO[bytes]", reply["Body"]), reply["ETag"], reply["ContentLength"])

    def upload(self, bucket: str, name: str, content: IO[bytes], size: int, content_type: str) -> None:
        if len(name.encode()) > _LONGEST_KEY:
            raise RejectedError(f"the output's key is longer than S3's limit of {_LONGEST_KEY} bytes")
        with _service(f"cannot write to s3://{bucket}"):
            try:
                if size < _MULTIPART_FROM:
                    self.client.put_object(Bucket=bucket, Key=name, Body=content.read(), ContentType=content_type)
                else:
                    self.client.upload_fileobj(content, bucket, name, {"ContentType": content_type})
            except exceptions.ClientError as error:
                if _code(error) in _OBJECT_ERRORS:
                    raise RejectedError(str(error)) from error
                raise

    def remove(self, bucket: str, names: Sequence[str]) -> None:
        names = [name for name in names if len(name.encode()) <= _LONGEST_KEY]
        with _service(f"cannot delete from s3://{bucket}"):
            for start in range(0, len(names), _MOST_DELETES):
                objects: Any = [{"Key": name} for name in names[start : start + _MOST_DELETES]]
                reply = self.client.delete_objects(Bucket=bucket, Delete={"Objects": objects, "Quiet": True})
                for refusal in reply.get("Errors", ()):  # the request as a whole still says 200
                    raise ServiceError(f"cannot delete s3://{bucket}/{refusal['Key']}: {refusal['Code']}")


@contextmanager
def _service(doing: str) -> Iterator[None]:
    try:
        yield
    except (exceptions.BotoCoreError, exceptions.ClientError, S3UploadFailedError) as error:
        raise ServiceError(f"{doing}: {error}") from error


def _code(error: exceptions.ClientError) -> str:
    return error.response.get("Error", {}).get("Code", "")
