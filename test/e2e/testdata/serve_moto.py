"""Serves moto on a free loopback port, which it prints."""

import json
import logging

from moto.cloudformation.models import CloudFormationBackend
from moto.core.responses import ActionResult
from moto.iam.models import Role
from moto.iam.responses import IamResponse
from moto.moto_server.werkzeug_app import DomainDispatcherApplication, create_backend_app
from moto.sqs.models import Queue
from werkzeug.serving import make_server

execute_change_set = CloudFormationBackend.execute_change_set


def execute_and_keep_outputs(backend, *args, **kwargs):
    """moto loses the outputs of a stack that a change set made."""
    execute_change_set(backend, *args, **kwargs)
    for stack in backend.stacks.values():
        stack.template_dict = stack.resource_map._template
        stack.output_map = stack._create_output_map()


def put_policy_as_json(role, name, document):
    """moto serves a template's policies in Python's notation."""
    role.policies[name] = document if isinstance(document, str) else json.dumps(document)


def list_instance_profile_tags(request):
    """moto lacks this operation."""
    return ActionResult({"Tags": request.backend.get_instance_profile(request._get_param("InstanceProfileName")).tags})


IamResponse.list_instance_profile_tags = list_instance_profile_tags
Role.put_policy = put_policy_as_json
CloudFormationBackend.execute_change_set = execute_and_keep_outputs
# moto would hand each message to a function in Docker. The test polls the queues itself.
Queue.lambda_event_source_mappings = property(lambda queue: {}, lambda queue, mappings: None)

logging.getLogger("werkzeug").setLevel(logging.ERROR)
# One thread, since moto is not safe for more.
server = make_server("127.0.0.1", 0, DomainDispatcherApplication(create_backend_app))
print(server.server_port, flush=True)
server.serve_forever()
