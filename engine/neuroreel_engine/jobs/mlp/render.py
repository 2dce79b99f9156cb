"""`mlp.render`: draw a network that is already trained."""

from neuroreel_engine.context import Context, JobOutput
from neuroreel_engine.errors import InputError
from neuroreel_engine.jobs.mlp import notes, pictures
from neuroreel_engine.jobs.mlp.checks import check_overflow
from neuroreel_engine.jobs.mlp.data import load_data
from neuroreel_engine.jobs.mlp.matching import load_data_for
from neuroreel_engine.jobs.mlp.model_file import MODEL_FILE, load_model, write_model
from neuroreel_engine.jobs.mlp.results import shared_fields
from neuroreel_engine.jobs.mlp.train import with_test_rows
from neuroreel_engine.mlp.evaluation import evaluate, max_stretch
from neuroreel_engine.specs.mlp.data import UploadedData
from neuroreel_engine.specs.mlp.jobs import MlpRender, MlpTrain
from neuroreel_engine.specs.mlp.results import MlpRenderResult


def run(spec: MlpRender, context: Context) -> JobOutput:
    context.progress("reading", 0)
    model = load_model(spec.model, context)
    if spec.dataset:
        source = spec.dataset
        loaded = load_data_for(model, source, spec.seed, context)
        dataset = loaded.dataset
    else:
        training_spec = _training_spec(str(spec.model), context)
        source = training_spec.dataset
        loaded = load_data(source, training_spec.seed, context, model, was_trained_on=True)
        dataset = with_test_rows(loaded.dataset, training_spec)
    spec.check_size(loaded.size(), model.widths, context.limits)
    check_overflow(model, dataset.points, "/dataset")

    train, test = dataset.training_rows(), dataset.test_rows()
    score = evaluate(model, train, context.phase("predicting", 0, 0.04))
    test_score = evaluate(model, test, context.phase("predicting", 0.04, 0.05)) if test else None
    stretch = max_stretch(model, train)
    names = [name for name in spec.outputs if name != MODEL_FILE]
    artifacts, picture_notes, stages = pictures.draw(
        names, model, dataset, None, spec.view, context.part(0.05, 1), (score, test_score)
    )
    if MODEL_FILE in spec.outputs:
        artifacts[MODEL_FILE] = write_model(model)
    more_notes = [
        *notes.about_rare_classes(model, score),
        *notes.about_shape(model, source, train, score, stretch),
        *picture_notes,
    ]
    fields = shared_fields(model, loaded, score, test_score, stretch, more_notes)
    return JobOutput(MlpRenderResult(**fields, stages=stages), artifacts)


def _training_spec(job_id: str, context: Context) -> MlpTrain:
    """Return the spec of the job that trained the model, if its data can still be loaded."""
    spec = context.jobs[job_id].spec
    assert isinstance(spec, MlpTrain)
    if isinstance(spec.dataset, UploadedData) and spec.dataset.upload not in context.uploads:
        raise InputError(
            "The table that this model was trained on has been deleted. Upload it again, and name "
            'it in "dataset".',
            "/dataset",
        )
    return spec
