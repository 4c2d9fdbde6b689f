"""The daemon as a client in another language sees it: plain gRPC with default options."""

import grpc
import pytest
from google.rpc import error_details_pb2
from grpc_health.v1 import health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection_pb2, reflection_pb2_grpc
from grpc_status import rpc_status

from shadowd.server.streams import PART_BYTES, parts
from shadowd_client.v1 import shadow_pb2 as pb
from shadowd_client.v1.shadow_pb2_grpc import ShadowServiceStub
from tests.support import write


@pytest.fixture
def channel(daemon):
    with grpc.insecure_channel(f"unix://{daemon.info().socket_path}") as channel:
        yield channel


def test_health_reflection_and_capabilities(channel):
    for service in ("", "shadowd.v1.ShadowService"):
        reply = health_pb2_grpc.HealthStub(channel).Check(
            health_pb2.HealthCheckRequest(service=service)
        )
        assert reply.status == reply.SERVING
    requests = [
        reflection_pb2.ServerReflectionRequest(list_services=""),
        reflection_pb2.ServerReflectionRequest(file_containing_symbol="shadowd.v1.ShadowService"),
    ]
    listed, file = reflection_pb2_grpc.ServerReflectionStub(channel).ServerReflectionInfo(
        iter(requests)
    )
    assert "shadowd.v1.ShadowService" in [s.name for s in listed.list_services_response.service]
    assert file.file_descriptor_response.file_descriptor_proto
    info = ShadowServiceStub(channel).GetInfo(pb.GetInfoRequest())
    assert {"promote", "lint.ty", "format.v4a"} <= set(info.capabilities)


def test_a_refusal_is_a_status_with_details_even_when_its_text_is_long(daemon, channel, ws):
    lines = "".join(f"{n} {'語' * 300}\n" for n in range(40))
    name = "語" * 80
    shadow = daemon.open(write(ws, {f"{name}/{name}": lines}))
    old = "".join(f"-{line}\n" for line in lines.replace("20 ", "xx ").splitlines())
    text = f"*** Begin Patch\n*** Update File: {name}/{name}\n{old}*** End Patch\n"
    with pytest.raises(grpc.RpcError) as failure:
        list(
            ShadowServiceStub(channel).Apply(
                pb.ApplyRequest(shadow_id=shadow.id, edit={"text": text})
            )
        )
    assert failure.value.code() == grpc.StatusCode.FAILED_PRECONDITION
    info = error_details_pb2.ErrorInfo()
    assert rpc_status.from_call(failure.value).details[0].Unpack(info)
    assert (info.domain, info.reason, info.metadata["hunk"]) == ("shadowd", "no_match", "1")


def test_a_write_that_is_cut_short_writes_nothing(daemon, channel, ws):
    shadow = daemon.open(ws)
    part = pb.WriteFileRequest(shadow_id=shadow.id, path="a", data=b"half")
    with pytest.raises(grpc.RpcError) as failure:
        ShadowServiceStub(channel).WriteFile(iter([part]))
    assert failure.value.code() == grpc.StatusCode.INVALID_ARGUMENT
    assert shadow.ls().files == []


def test_open_streams_do_not_block_other_calls(daemon, channel):
    stub = health_pb2_grpc.HealthStub(channel)
    streams = [stub.Watch(health_pb2.HealthCheckRequest()) for _ in range(100)]
    assert all(next(stream).status == 1 for stream in streams)
    assert daemon.info().pid
    for stream in streams:
        stream.cancel()


def test_a_large_reply_is_split_into_parts_that_merge_back():
    findings = [pb.Finding(line=n, message="m" * 500) for n in range(10_000)]
    whole = pb.LintResponse(report=pb.Report(revision=3, existing=findings, notices=["n"]))
    merged = pb.LintResponse()
    for part in parts(whole):
        assert part.ByteSize() < 2 * PART_BYTES
        merged.MergeFrom(part)
    assert merged == whole
