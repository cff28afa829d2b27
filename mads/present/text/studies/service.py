"""The service that tasks get, against what they need."""

from mads.analysis.studies.service import Service
from mads.common.documents.document import Block, Paragraph, Table


def summary(service: Service) -> str:
    unmet, wasted = round(service.unmet, 8), round(service.wasted, 8)  # less is the integrator's noise
    return (
        f"{service.method}, {unmet:.3g} of the {service.desired.sum():.4g} units of service that the tasks need are "
        f"missing, and {wasted:.3g} are wasted on tasks that have enough (numerical)."
    )


def blocks(service: Service) -> list[Block]:
    rows = [
        [task, f"{desired:z.4f}", f"{achieved:z.4f}", f"{desired - achieved:z.4f}"]
        for task, desired, achieved in zip(service.tasks, service.desired, service.achieved, strict=True)
    ]
    return [Paragraph(summary(service)), Table(["Task", "Desired", "Achieved", "Deficit"], rows, align="lrrr")]
