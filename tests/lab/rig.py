from functools import cache

from soulchain.lab.experiment import Experiment
from soulchain.lab.measures import report_of
from soulchain.lab.sample import sample_soul

sample = cache(sample_soul)


def run(scenario, changes=None, *, zone="Asia/Kolkata", **options):
    return report_of(Experiment(sample(zone), scenario, changes, **options).run())


def faults_of(report):
    return {name: number for name, number in vars(report.faults).items() if number}
