import click
@click.command()
def benchmark(): pass
