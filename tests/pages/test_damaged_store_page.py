from tests.support.helpers import cohort, damage


def test_a_damaged_store_is_explained_on_the_page(terminal, app):
    terminal.load(cohort(30))
    damage(terminal.store)
    app(ready="Start").sees("tandem restore")
