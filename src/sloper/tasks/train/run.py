"""Training an estimator on a survey."""

from collections.abc import Sequence

from sloper.core.progress import Progress, ProgressCallback
from sloper.core.survey import Survey
from sloper.core.threads import limit_blas_threads
from sloper.estimation.estimator import EstimationMethod, Estimator
from sloper.estimation.networks.settings import Kernel, Solver
from sloper.estimation.training_pipeline import ModelStudy, TrainingPipeline
from sloper.estimation.training_spec import TrainSpec


@limit_blas_threads()
def train_model(
    survey: Survey,
    *,
    unit: str | None = None,
    inputs: str | Sequence[str] | None = None,
    outputs: str | Sequence[str] | None = None,
    method: EstimationMethod | None = None,
    beside: str | Sequence[str] | None = None,
    study: bool | None = None,
    seed: int | None = None,
    solver: Solver | None = None,
    kernel: Kernel | None = None,
    centres: int | None = None,
    sigma: float | None = None,
    ridge: float | None = None,
    alpha: float | None = None,
    learning_rate: float | None = None,
    epochs: int | None = None,
    patience: int | None = None,
    hidden_units: int | None = None,
    network_people: int | None = None,
    progress: ProgressCallback | None = None,
) -> Estimator:
    """Train an estimator for people like those in a survey, with cross-validated errors in its `accuracy`.

    Args:
        survey: The people to train on.
        unit: The unit of the output, and of bare numbers. The default is "cm".
        inputs: The measurements to estimate from. By default, the survey's stature, weight, age and trunk girths.
        outputs: The measurements to estimate. By default, every other measurement in the survey.
        method: adapted fits the built-in reference population to the survey. The others are the paper's three methods.
            The default is "adapted".
        beside: The methods that the report compares it with. By default, all of them.
        study: Add the paper's four experiments on the RBF network to the report.
        seed: The random seed that initialises the networks. The default is 0.
        solver: Solve the RBF network's output layer by ridge regression, or as published: a sigmoid, by gradient
            descent. The default is "direct".
        kernel: The RBF kernel: gaussian squares the distance and published does not. By default, it follows `solver`.
        centres: The maximum number of RBF units. Each is the mean of three or more people, so a small survey gets
            fewer. The default is 72.
        sigma: The width of an RBF unit, where 1 is six standard deviations of an input. By default, by cross-
            validation.
        ridge: The penalty on squared weights. By default, by cross-validation for rbf, and by the number of people for
            bp.
        alpha: The published solver multiplies the weights by this in each epoch, so under 1 it is weight decay. The
            default is 1.
        learning_rate: The published solver's initial learning rate. It grows after an accepted step and shrinks
            otherwise. The default is 0.5.
        epochs: The maximum number of iterations of the published solver, or of back-propagation. The default is 1,000.
        patience: Stop the published solver after this many epochs without improvement. The default is 100.
        hidden_units: The number of units in the back-propagation network's one hidden layer. The default is 10.
        network_people: Train a network on a sample of this many people, if there are more. The default is 10,000.
        progress: Called with the stage, the completed steps and the total steps.
    """
    spec = TrainSpec.from_arguments(locals())
    return TrainingPipeline(survey, spec, Progress(progress)).model


@limit_blas_threads()
def study_model(
    survey: Survey,
    *,
    unit: str | None = None,
    inputs: str | Sequence[str] | None = None,
    outputs: str | Sequence[str] | None = None,
    method: EstimationMethod | None = None,
    beside: str | Sequence[str] | None = None,
    study: bool | None = None,
    seed: int | None = None,
    solver: Solver | None = None,
    kernel: Kernel | None = None,
    centres: int | None = None,
    sigma: float | None = None,
    ridge: float | None = None,
    alpha: float | None = None,
    learning_rate: float | None = None,
    epochs: int | None = None,
    patience: int | None = None,
    hidden_units: int | None = None,
    network_people: int | None = None,
    progress: ProgressCallback | None = None,
) -> ModelStudy:
    """Train the same estimator as `train_model`, and cross-validate the other methods for its report.

    Args:
        survey: The people to train on.
        unit: The unit of the output, and of bare numbers. The default is "cm".
        inputs: The measurements to estimate from. By default, the survey's stature, weight, age and trunk girths.
        outputs: The measurements to estimate. By default, every other measurement in the survey.
        method: adapted fits the built-in reference population to the survey. The others are the paper's three methods.
            The default is "adapted".
        beside: The methods that the report compares it with. By default, all of them.
        study: Add the paper's four experiments on the RBF network to the report.
        seed: The random seed that initialises the networks. The default is 0.
        solver: Solve the RBF network's output layer by ridge regression, or as published: a sigmoid, by gradient
            descent. The default is "direct".
        kernel: The RBF kernel: gaussian squares the distance and published does not. By default, it follows `solver`.
        centres: The maximum number of RBF units. Each is the mean of three or more people, so a small survey gets
            fewer. The default is 72.
        sigma: The width of an RBF unit, where 1 is six standard deviations of an input. By default, by cross-
            validation.
        ridge: The penalty on squared weights. By default, by cross-validation for rbf, and by the number of people for
            bp.
        alpha: The published solver multiplies the weights by this in each epoch, so under 1 it is weight decay. The
            default is 1.
        learning_rate: The published solver's initial learning rate. It grows after an accepted step and shrinks
            otherwise. The default is 0.5.
        epochs: The maximum number of iterations of the published solver, or of back-propagation. The default is 1,000.
        patience: Stop the published solver after this many epochs without improvement. The default is 100.
        hidden_units: The number of units in the back-propagation network's one hidden layer. The default is 10.
        network_people: Train a network on a sample of this many people, if there are more. The default is 10,000.
        progress: Called with the stage, the completed steps and the total steps.
    """
    spec = TrainSpec.from_arguments(locals())
    return TrainingPipeline(survey, spec, Progress(progress)).build_study()
